"""Cross-fitting: an agent is fitted on each half of the episodes, and judged on the other."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.model import EmpiricalModel, empirical_model
from simudice_bench.mdp.policy import as_policy
from simudice_bench.methods.method import Method
from simudice_bench.ope import Estimate, model_based
from simudice_bench.seeding import stream
from simudice_bench.tracks.agents import AGENTS

MIN_EPISODES = 20  # with fewer, choosing never helped on the tuning suite


@dataclass(frozen=True, eq=False)
class Halves:
    data: Dataset  # as an agent may see it
    parts: tuple[Dataset, ...]  # two, or none for a single episode
    seed: int

    @classmethod
    def of(cls, data: Dataset, seed: int) -> "Halves":
        data = _in_pieces(data.anonymous())
        order = stream("halves", seed).random(data.n_episodes).argsort()
        parts = (np.sort(order[first::2]) for first in range(2 if len(order) > 1 else 0))
        return cls(data, tuple(map(data.select, parts)), seed)

    def shortage(self) -> str:
        """Why the data is too little to compare agents on, or "" if it is enough."""
        if self.data.n_episodes < MIN_EPISODES:
            return f"it takes at least {MIN_EPISODES} episodes"
        if 2 * np.count_nonzero(empirical_model(self.data).counts == 1) > len(self.data):
            return "most steps try an action that is never tried again in that state"
        return ""

    def fit(self, method: Method, data: Dataset) -> np.ndarray:
        policy = method.new_instance(AGENTS.interface)(data, stream("fit", self.seed))
        return as_policy(policy, data.n_states, data.n_actions, data.horizon)

    def held_out(self, method: Method) -> list[Estimate]:
        """The return of each half's policy, as the other half sees it."""
        policies = [self.fit(method, part) for part in self.parts]
        is_trusted = method.is_trusted or not policies
        if not is_trusted and not _same(self.fit(method, self.parts[0]), policies[0]):
            # Its first fit is the only one that cannot have seen the episodes that judge it.
            del policies[1]
            warnings.warn(
                f"{method.name} gave two different policies for the same episodes, so only its "
                "first fit is judged. Keep nothing between fits, and draw only from `rng`.",
                stacklevel=2,
            )
        return [judge(policy) for judge, policy in zip(self._judges, policies, strict=False)]

    @cached_property
    def _judges(self) -> list["Judge"]:
        return list(map(Judge, reversed(self.parts)))


def _same(policy: np.ndarray, other: np.ndarray) -> bool:
    return policy.shape == other.shape and np.allclose(policy, other, rtol=0, atol=1e-6)


def _in_pieces(data: Dataset) -> Dataset:
    """A log of a few very long runs is cut into episodes of the horizon's length."""
    if data.n_episodes >= MIN_EPISODES or len(data) < MIN_EPISODES * data.horizon:
        return data
    truncated = data.truncated | ((data.steps + 1) % data.horizon == 0)
    lengths = np.diff(np.flatnonzero(truncated | data.terminated), prepend=-1)
    return data.altered(truncated=truncated, episode_lengths=lengths)


class Judge:
    """The model of some held-out episodes, smoothed where they are few.

    An action that was tried once, and by chance led back to its own state, would hold a policy
    there for ever. So each action gets up to one imagined try, which turns out as the state's
    logged steps do. It gets none where outcomes never vary.
    """

    def __init__(self, data: Dataset) -> None:
        model = empirical_model(data)
        counts, imagined = model.counts, _randomness(model)
        self._data = data
        self._smoothing = model.seen * imagined / (np.maximum(counts, 1) + imagined)
        self._frequencies = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    def __call__(self, policy: np.ndarray) -> Estimate:
        moved = policy * self._smoothing
        smoothed = policy - moved + moved.sum(axis=-1, keepdims=True) * self._frequencies
        return undiscounted_estimate(self._data, smoothed)


def undiscounted_estimate(data: Dataset, policy: np.ndarray) -> Estimate:
    """In the units of `evaluate`: undiscounted, over the horizon."""
    return model_based(data, policy, gamma=1, horizon=data.horizon)


def _randomness(model: EmpiricalModel) -> float:
    """The chance that two tries of the same action in the same state have different outcomes."""
    tries, hits = model.counts.ravel(), model.outcome_counts
    alike = np.bincount(model.pairs, hits * (hits - 1), len(tries))[tries > 1]
    repeated = tries[tries > 1]
    return 1 - float(np.mean(alike / (repeated * (repeated - 1)))) if len(repeated) else 1.0
