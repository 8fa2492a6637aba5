"""A Markov decision process as sparse rows, one for each state-action pair."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from simudice_bench.seeding import array_checksum


@dataclass(frozen=True, eq=False)
class Table:
    """Pair `p = state * n_actions + action` has the outcomes `offsets[p]:offsets[p + 1]`."""

    n_states: int
    n_actions: int
    start: np.ndarray  # (S,) probability of starting in each state
    offsets: np.ndarray  # (S * A + 1,)
    next_states: np.ndarray  # (outcomes,), as are the rest
    probabilities: np.ndarray
    rewards: np.ndarray
    terminated: np.ndarray
    # The standard deviation of Gaussian noise on every reward; `rewards` holds the means.
    reward_noise: float = field(default=0.0, kw_only=True)
    reward_decay: float = field(default=0.0, kw_only=True)  # see `reward_factor`

    @cached_property
    def pairs(self) -> np.ndarray:
        """(outcomes,) the pair that each outcome belongs to."""
        return np.repeat(np.arange(self.n_states * self.n_actions), np.diff(self.offsets))

    @cached_property
    def mean_rewards(self) -> np.ndarray:
        """(S, A) expected reward; 0 for a pair without outcomes."""
        return self.expectation(self.rewards)

    @cached_property
    def kernel_rows(self) -> tuple[np.ndarray, ...]:
        """Offsets, targets, probabilities and rewards. A termination's target lies in a second copy
        of the states. Unsigned indices spare numba a check for negative ones."""
        targets = self.next_states + self.n_states * self.terminated
        indices = self.offsets.view(np.uint64), targets.view(np.uint64)
        return *indices, self.probabilities, self.rewards

    @cached_property
    def exits(self) -> np.ndarray:
        """The targets of `kernel_rows` that are terminations, in order and without repeats."""
        ending = np.flatnonzero(np.bincount(self.next_states[self.terminated]))
        return (self.n_states + ending).view(np.uint64)

    def reward_factor(self, steps: Any) -> Any:
        """Give the factor on rewards at these steps, from 0. MiniGrid pays less with time."""
        return 1.0 - self.reward_decay * (steps + 1)

    def expectation(self, values: np.ndarray) -> np.ndarray:
        """Average one value for each outcome into (S, A) means; 0 for a pair without outcomes."""
        size = self.n_states * self.n_actions
        sums = np.bincount(self.pairs, self.probabilities * values, minlength=size)
        return sums.reshape(self.n_states, self.n_actions)

    @cached_property
    def checksum(self) -> str:
        """Identifies the dynamics, whatever the last bits of their probabilities."""
        return array_checksum(
            self.start.round(12),
            self.offsets,
            self.next_states,
            self.probabilities.round(12),
            self.rewards,
            self.terminated,
            *([np.array([self.reward_noise], np.float64)] if self.reward_noise else []),
            *([np.array([[self.reward_decay]], np.float64)] if self.reward_decay else []),
        )


def table_from_outcomes(
    n_actions: int,
    start: np.ndarray,
    pairs: np.ndarray,
    next_states: np.ndarray,
    probabilities: np.ndarray,
    rewards: np.ndarray,
    terminated: np.ndarray,
    reward_noise: float = 0.0,
) -> Table:
    """Sort, merge and normalise, so that equal dynamics give equal arrays however listed.

    Sums are taken with `bincount`, which adds in the same order on every machine.
    """
    n_states = len(start)
    keys = (pairs * n_states + next_states) * 2 + terminated
    order = np.flatnonzero(probabilities > 0)
    order = order[np.lexsort((rewards[order], keys[order]))]
    is_new = np.ones(len(order), dtype=bool)
    is_new[1:] = (np.diff(keys[order]) != 0) | (np.diff(rewards[order]) != 0)
    kept = order[is_new]
    merged = np.bincount(is_new.cumsum() - 1, probabilities[order])
    return Table(
        n_states=n_states,
        n_actions=n_actions,
        start=start,
        offsets=np.searchsorted(pairs[kept], np.arange(n_states * n_actions + 1)),
        next_states=next_states[kept],
        probabilities=merged / np.bincount(pairs[kept], merged)[pairs[kept]],
        rewards=rewards[kept] + 0.0,
        terminated=terminated[kept],
        reward_noise=reward_noise,
    )
