"""Episodes as flat, read-only arrays."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from simudice_bench.data import exports
from simudice_bench.data.episode import Episode, flatten_episodes
from simudice_bench.errors import BenchError, check_integer
from simudice_bench.limits import MAX_HORIZON, MAX_PAIRS
from simudice_bench.seeding import array_checksum, stream

if TYPE_CHECKING:
    import pandas as pd
    from tianshou.data import ReplayBuffer

STEP_COLUMNS = {
    "states": np.int64,
    "actions": np.int64,
    "rewards": np.float64,
    "next_states": np.int64,
    "terminated": np.bool_,
    "truncated": np.bool_,
}
COLUMNS = {**STEP_COLUMNS, "episode_lengths": np.int64}


@dataclass(frozen=True, eq=False)
class Origin:
    """Where a dataset came from. Agents in the harness never see it."""

    id: str | None = None
    env_spec: dict[str, Any] | None = None  # Gymnasium's spec, as plain data
    table_checksum: str | None = None
    recipe: dict[str, Any] | None = None
    behavior: np.ndarray | None = None  # (S, A) probabilities of the policy that logged the data
    behavior_q: np.ndarray | None = None  # (S, A) the learned table behind that policy
    reset_seeds: np.ndarray | None = None  # (n_episodes,)
    first_state: int = 0  # `start` of the Discrete spaces; the arrays count from 0
    first_action: int = 0


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Whole episodes, one after another. Build one with `from_episodes`, which checks its input."""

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

    def __reduce__(self) -> tuple:
        # Through the constructor, since pickling makes arrays writable.
        return Dataset, tuple(getattr(self, each.name) for each in fields(self))

    @classmethod
    def from_episodes(
        cls,
        episodes: Iterable[Episode],
        n_states: int,
        n_actions: int,
        horizon: int = 100,
        origin: Origin | None = None,
    ) -> "Dataset":
        """Check episodes and join them. One that ends without a flag counts as truncated."""
        origin = origin or Origin()
        name = origin.id or "The dataset"
        n_states = check_integer("n_states", n_states, 1)
        n_actions = check_integer("n_actions", n_actions, 1)
        check_integer("States x actions", n_states * n_actions, 1, MAX_PAIRS)
        horizon = check_integer(f"{name}'s horizon", horizon, 1, MAX_HORIZON)
        states = range(origin.first_state, origin.first_state + n_states)
        actions = range(origin.first_action, origin.first_action + n_actions)
        columns = flatten_episodes(episodes, states, actions, name)
        return cls(
            **columns, n_states=n_states, n_actions=n_actions, horizon=horizon, origin=origin
        )

    def __len__(self) -> int:
        return len(self.states)

    def __repr__(self) -> str:
        name = f"{self.origin.id}: " if self.origin.id else ""
        return (
            f"<Dataset {name}{self.n_episodes} episodes, {len(self)} steps, "
            f"{self.n_states} states, {self.n_actions} actions>"
        )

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

    def sample(self, episodes: int, seed: int = 0) -> "Dataset":
        """Whole episodes, as the harness draws them: the first of the order that `seed` gives."""
        if check_integer("episodes", episodes, 1) > self.n_episodes:
            raise BenchError(
                f"Cannot draw {episodes} episodes from {self.n_episodes}. Ask for at most that."
            )
        keys = stream("order", self.checksum, check_integer("seed", seed)).random(self.n_episodes)
        chosen = np.flatnonzero(keys <= np.partition(keys, episodes - 1)[episodes - 1])
        return self.select(chosen[keys[chosen].argsort(kind="stable")][:episodes])

    def select(self, episodes: np.ndarray) -> "Dataset":
        """A copy of the episodes with these indices, in that order. Indices may repeat."""
        lengths = self.episode_lengths[episodes]
        shifts = self.episode_starts[episodes] - (lengths.cumsum() - lengths)
        rows = np.arange(lengths.sum()) + np.repeat(shifts, lengths)
        origin = self.origin
        if origin.reset_seeds is not None:
            origin = replace(origin, reset_seeds=origin.reset_seeds[episodes])
        columns = {name: getattr(self, name)[rows] for name in STEP_COLUMNS}
        if self.propensities is not None:
            columns["propensities"] = self.propensities[rows]
        return replace(self, **columns, episode_lengths=lengths, origin=origin)

    def anonymous(self) -> "Dataset":
        """What an agent may see: the episodes, the sizes of the spaces, horizon and features."""
        return replace(
            self, origin=Origin(), propensities=None, state_labels=None, action_labels=None
        )

    def to_d4rl(self, *, one_hot: bool = False) -> dict[str, Any]:
        """D4RL's arrays, with `n_states` and `n_actions`. No step is both terminal and timeout."""
        return exports.to_d4rl(self, one_hot)

    def to_npz(
        self, path: str | PathLike, *, one_hot: bool = False, overwrite: bool = False
    ) -> Path:
        """Write `to_d4rl` to a compressed file for `numpy.load`."""
        return exports.to_npz(self, path, one_hot, overwrite)

    def to_pandas(self) -> "pd.DataFrame":
        """One row for each step, with Gymnasium's two flags."""
        return exports.to_pandas(self)

    def to_csv(self, path: str | PathLike, *, overwrite: bool = False) -> Path:
        """Write `to_pandas` to a file."""
        return exports.to_csv(self, path, overwrite)

    def to_tianshou(self, *, seed: int = 0, one_hot: bool = False) -> "ReplayBuffer":
        """A full Tianshou buffer, whose draws depend on `seed` alone."""
        return exports.to_tianshou(self, seed, one_hot)


def _read_only(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array
