"""A checked question (data, policy, gamma), and the diagnostics that all answers to it share."""

import math
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import Any

import numpy as np

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.model import EmpiricalModel, empirical_model
from simudice_bench.errors import BenchError, check_number
from simudice_bench.mdp.occupancy import occupancy
from simudice_bench.mdp.policy import as_policy
from simudice_bench.ope.result import NEGLIGIBLE_MASS, Estimate

MASS_TOLERANCE = 0.02  # weights that gain or lose more of the policy's mass earn a caveat


class Problem:
    """`estimator` and its `options` are kept so that a bootstrap can ask again."""

    def __init__(
        self,
        estimator: Callable[..., Estimate],
        data: Dataset,
        policy: Any,
        gamma: float,
        **options: Any,
    ) -> None:
        self.data = check_dataset(data)
        self.policy = as_policy(policy, data.n_states, data.n_actions)
        self.gamma = check_gamma(gamma)
        self.repeat = partial(estimator, policy=self.policy, gamma=self.gamma, **options)

    @cached_property
    def model(self) -> EmpiricalModel:
        return empirical_model(self.data)

    @cached_property
    def occupancy(self) -> np.ndarray:
        """(S, A) in the empirical model, where an unseen pair is entered but never left."""
        return occupancy(self.model, self.policy, self.gamma)

    @cached_property
    def uncovered(self) -> float:
        return min(1.0, float(self.occupancy[~self.model.seen].sum()) / (1 - self.gamma))

    def policy_ratios(self, behavior: Any) -> np.ndarray:
        """(N,) the policy's probability of each logged action over the behaviour's."""
        data = self.data
        if behavior is None:
            behavior = data.origin.behavior
        if behavior is None:
            raise BenchError(
                f"{self.repeat.func.__name__} needs the behaviour's action probabilities, which "
                f"{data.origin.id or 'this dataset'} does not hold. Pass them as behavior=, or use "
                "an estimator that needs none: dualdice, dualdice_minimax or fitted_q."
            )
        try:
            logged = as_policy(behavior, *self.policy.shape)[data.states, data.actions]
        except BenchError as error:
            raise BenchError(f"behavior is not a valid policy. {error}") from error
        if not logged.all():
            row = logged.argmin()
            raise BenchError(
                f"The behaviour never takes action {data.actions[row]} in state "
                f"{data.states[row]}, but episode {data.episode_ids[row]} does. "
                "Pass the policy that logged this data."
            )
        return self.policy[data.states, data.actions] / logged

    def answer(
        self,
        value: float,
        ratios: np.ndarray | None = None,
        sample_size: float | None = None,
        caveats: Iterable[str] = (),
        mass: float = 1.0,
    ) -> Estimate:
        """Add the diagnostics. Without `ratios`, the sample size is of the empirical model's.

        The estimate is `value` over `mass`; the bounds rest on `value` itself.
        """
        if not math.isfinite(value):
            raise BenchError(
                f"The estimate is {value}: the weights or rewards overflow. "
                "Use a lower gamma or another estimator, such as dualdice."
            )
        if sample_size is None:
            seen = self.model.seen
            weights = ratios_to_data(self.occupancy, self.model) if ratios is None else ratios
            sample_size = effective_sample_size(weights[seen], self.model.counts[seen])
        rewards, value = self.data.rewards, float(value)
        low = value + self.uncovered * min(0.0, float(rewards.min()))
        high = value + self.uncovered * max(0.0, float(rewards.max()))
        notes = tuple(caveats)
        if self.uncovered > NEGLIGIBLE_MASS:
            unknown = (
                f"Not identified: {100 * self.uncovered:.3g}% of the policy's discounted mass is "
                f"on or beyond pairs that the data lacks. If rewards there are like those seen, "
                f"the bounds are {low:.4g} to {high:.4g}."
            )
            notes = unknown, *notes
        return Estimate(
            value / mass if abs(mass) > NEGLIGIBLE_MASS else 0.0,
            ratios,
            self.uncovered,
            (low, high),
            sample_size,
            notes,
            _data=self.data,
            _repeat=self.repeat,
        )

    def weighted_answer(
        self, weights: np.ndarray, caveats: Iterable[str] = (), normalise: bool = False
    ) -> Estimate:
        """The estimate sum(weights * rewards), for (N,) weights on the logged steps."""
        data, notes = self.data, list(caveats)
        with np.errstate(over="ignore", invalid="ignore"):  # `answer` refuses the result
            value, mass = float((weights * data.rewards).sum()), self.total_mass(weights)
            pairs = data.states * data.n_actions + data.actions
            totals = np.bincount(pairs, weights, self.policy.size).reshape(self.policy.shape)
            ratios, sample_size = ratios_to_data(totals, self.model), effective_sample_size(weights)
        if not -self.uncovered - MASS_TOLERANCE <= mass - 1 <= MASS_TOLERANCE:
            notes.append(
                f"The weights account for {100 * mass:.3g}% of the policy's discounted mass: "
                "too few episodes follow the policy, or they are cut off too early for this gamma."
            )
        return self.answer(value, ratios, sample_size, notes, mass if normalise else 1.0)

    def total_mass(self, weights: np.ndarray) -> float:
        """The sum of (N,) weights and of the mass that follows terminations; ideally 1."""
        after_the_end = weights[self.data.terminated].sum() * self.gamma / (1 - self.gamma)
        return float(weights.sum() + after_the_end)


def check_dataset(data: Any) -> Dataset:
    if not isinstance(data, Dataset):
        raise BenchError(
            f"data must be a Dataset, not {type(data).__name__}. Get one from "
            "simudice_bench.load_dataset or Dataset.from_episodes."
        )
    return data


def check_gamma(gamma: Any) -> float:
    return check_number("gamma", gamma, 0, 1, open_high=True)


def ratios_to_data(mass: np.ndarray, model: EmpiricalModel) -> np.ndarray:
    """(S, A) `mass` over the data's frequencies; 0 on unseen pairs."""
    scaled = mass * model.counts.sum()
    return np.divide(scaled, model.counts, out=np.zeros(mass.shape), where=model.seen)


def effective_sample_size(weights: np.ndarray, counts: np.ndarray | int = 1) -> float:
    """Kish's (sum |w|)^2 / sum w^2, where `counts` steps carry each weight."""
    sizes = np.abs(weights)
    if not sizes.any():
        return 0.0
    sizes = sizes / sizes.max()  # so that no square overflows
    return float((counts * sizes).sum() ** 2 / (counts * sizes**2).sum())
