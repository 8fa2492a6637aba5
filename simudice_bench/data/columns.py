"""Episodes as flat, read-only arrays: all that reading a dataset needs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from simudice_bench.data.episode import Episode
from simudice_bench.data.origin import Origin
from simudice_bench.seeding import array_checksum

STEP_COLUMNS = {
    "states": np.int64,
    "actions": np.int64,
    "rewards": np.float64,
    "next_states": np.int64,
    "terminated": np.bool_,
    "truncated": np.bool_,
}
COLUMNS = {**STEP_COLUMNS, "episode_lengths": np.int64}


@dataclass(frozen=True, eq=False, repr=False)
class Columns:
    """The arrays of a `Dataset`. What its methods call takes this, so imports run one way."""

    states: np.ndarray  # (N,), as are the next five
    actions: np.ndarray
    rewards: np.ndarray
    next_states: np.ndarray
    terminated: np.ndarray  # nothing follows
    truncated: np.ndarray  # cut off: the next state still has a value, unless also terminated
    episode_lengths: np.ndarray  # (n_episodes,)
    n_states: int
    n_actions: int
    horizon: int
    origin: Origin = field(default_factory=Origin)
    features: np.ndarray | None = None  # (S, ...) the observation that each state stands for
    propensities: np.ndarray | None = None  # (N,) the behaviour's probability of each logged action
    state_labels: np.ndarray | None = None  # (S,) as the user's file names them
    action_labels: np.ndarray | None = None  # (A,)

    def __post_init__(self) -> None:
        for name, dtype in COLUMNS.items():
            column: np.ndarray = np.ascontiguousarray(getattr(self, name), dtype)
            object.__setattr__(self, name, _read_only(column))

    def __len__(self) -> int:
        return len(self.states)

    @property
    def n_episodes(self) -> int:
        return len(self.episode_lengths)

    @cached_property
    def episode_starts(self) -> np.ndarray:
        """(n_episodes,) the index of each episode's first step."""
        return _read_only(self.episode_lengths.cumsum() - self.episode_lengths)

    @cached_property
    def episode_ids(self) -> np.ndarray:
        """(N,) each step's episode, from 0."""
        return _read_only(np.repeat(np.arange(self.n_episodes), self.episode_lengths))

    @cached_property
    def steps(self) -> np.ndarray:
        """(N,) each step's place in its episode, from 0."""
        starts = np.repeat(self.episode_starts, self.episode_lengths)
        return _read_only(np.arange(len(self)) - starts)

    @cached_property
    def initial_states(self) -> np.ndarray:
        """(n_episodes,)"""
        return _read_only(self.states[self.episode_starts])

    @cached_property
    def episode_returns(self) -> np.ndarray:
        """(n_episodes,) undiscounted."""
        return _read_only(np.add.reduceat(self.rewards, self.episode_starts))

    @cached_property
    def checksum(self) -> str:
        """SHA-256 of the arrays and the sizes of the spaces."""
        sizes = np.array([self.n_states, self.n_actions], np.int64)
        return array_checksum(sizes, *(getattr(self, name) for name in COLUMNS))

    def episodes(self) -> Iterator[Episode]:
        """The same data, one episode at a time."""
        for start, length in zip(self.episode_starts, self.episode_lengths, strict=True):
            span = slice(start, start + length)
            observations = np.append(self.states[start], self.next_states[span])
            flags = self.terminated[span], self.truncated[span]
            yield Episode(observations, self.actions[span], self.rewards[span], *flags)


def _read_only(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array
