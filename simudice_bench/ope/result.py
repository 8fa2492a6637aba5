"""What every estimator returns."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from simudice_bench.errors import BenchError, check_choice
from simudice_bench.ope.completion import possible_returns
from simudice_bench.ope.intervals import (
    METHODS,
    Interval,
    bootstrap_interval,
    model_interval,
    normal_quantile,
)
from simudice_bench.ope.posterior import sensitivity_of
from simudice_bench.ope.problem import NEGLIGIBLE_MASS, Problem, shared
from simudice_bench.seeding import array_checksum

OWN_LEVEL = 0.95  # of an interval that a user's estimator returns
NO_REWARDS = (
    "Every logged reward is 0, so the data gives no scale: intervals allow for one reward of up "
    "to 1 in an episode."
)


@dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """An estimate of a policy's return, and how far the data supports it."""

    value: float  # the return over the sum of gamma^t: a mean reward for each step
    uncovered: float  # the share of the discounted steps at or after a pair that the data lacks
    bounds: tuple[float, float]  # the value, if the uncovered mass earns the worst or best reward
    effective_sample_size: float  # in steps
    caveats: tuple[str, ...]  # reasons to distrust the value
    _problem: Problem = field(kw_only=True)
    _ratios: np.ndarray | None = field(kw_only=True)  # over the problem's states
    _method: str = field(kw_only=True, default="posterior")
    _terms: np.ndarray | None = field(kw_only=True, default=None)  # (N,) if `value` is their sum
    _given_interval: tuple[float, float] | None = field(kw_only=True, default=None)

    @property
    def expected_return(self) -> float:
        """E[sum over t < horizon of gamma^t r]. At gamma 1, `simudice_bench.evaluate`'s number."""
        return self.value * self._problem.discounting.total

    @cached_property
    def ratios(self) -> np.ndarray | None:
        """(S, A) the policy's occupancy over plain data frequencies; 0 on unseen pairs."""
        return None if self._ratios is None else self._problem.tally.everywhere(self._ratios)

    @property
    def occupancy(self) -> np.ndarray | None:
        """(S, A) the ratios times the data's frequencies: where the policy is estimated to be."""
        if self._ratios is None:
            return None
        tally = self._problem.tally
        return tally.everywhere(self._ratios * tally.model.counts / len(tally.data))

    @property
    def identified(self) -> bool:
        """Whether the data holds every pair that the policy reaches in the empirical model."""
        return self.uncovered <= NEGLIGIBLE_MASS

    def interval(self, level: float = 0.95, **options: Any) -> Interval:
        """Give `return_interval` in the units of `value`. It takes the same options."""
        ends = self.return_interval(level, **options)
        return Interval.of(np.divide(ends, self._problem.discounting.total), ends.reason)

    def return_interval(
        self,
        level: float = 0.95,
        *,
        method: str | None = None,
        widen: bool = True,
        resamples: int | None = None,
        seed: int | None = None,
    ) -> Interval:
        """Give a range for the true return, among those that the logged rewards allow.

        `method` is "posterior", "coindice" or "bootstrap"; only the last takes `resamples` (200)
        and `seed` (0). `widen=False` ignores all that the data lacks, and covers less than `level`.
        """
        z, problem = normal_quantile(level), self._problem
        check_choice("widen", widen, (False, True))
        if method != "bootstrap" and (resamples is not None or seed is not None):
            raise BenchError(
                "Only the bootstrap takes resamples and seed. "
                "Leave them out, or pass method='bootstrap'."
            )
        if method is None and self._given_interval is not None:
            return self._own_interval(level, widen)
        check_choice("method", method := method or self._method, METHODS)
        if method == "bootstrap":
            ends = bootstrap_interval(problem, level, resamples, seed, widen)
        else:
            ends = self._stretched(_model_interval(problem, level, method, widen), z)
        reason = NO_REWARDS if problem.tally.reward_range == (0, 0) else ends.reason
        low, high = self._possible
        return Interval.of([min(max(end, low), high) for end in ends], reason)

    def gain_over(self, other: "Estimate", level: float = 0.95) -> Interval:
        """Give a range for this policy's true return minus another's, estimated on the same data.

        The noise that the two share cancels, so it is narrower than their own intervals suggest.
        """
        problem = self._problem
        if not isinstance(other, Estimate) or not problem.shares_data_with(other._problem):
            raise BenchError(
                "gain_over needs another Estimate on the same data, gamma and horizon."
            )
        sensitivity = sensitivity_of(problem) - sensitivity_of(other._problem)
        ends = model_interval(problem, sensitivity, level, "posterior", True)
        widest = np.ptp(self._possible)
        return Interval.of(np.clip(ends, -widest, widest), ends.reason)

    def _stretched(self, ends: Interval, z: float) -> Interval:
        """Stretch the model's interval to hold an estimate that lies outside it."""
        (low, high), own = ends, self.expected_return
        if low <= own <= high:
            return ends
        margin, problem = 0.0, self._problem
        if self._terms is not None:
            sums = np.add.reduceat(self._terms, problem.data.episode_starts)
            margin = z * np.hypot.reduce(sums - sums.mean()) * problem.discounting.total
        wider = np.array([min(low, own - margin), max(high, own + margin)])
        apart = "This estimator and the data's model disagree, so the interval spans both."
        return Interval.of(wider, apart if np.ptp(wider) > 2 * (high - low) else ends.reason)

    def _own_interval(self, level: float, widen: bool) -> Interval:
        if level != OWN_LEVEL or not widen:
            raise BenchError(
                f"The estimator's own interval is at level {OWN_LEVEL}, and has no options. "
                "For another level or widen=False, pass method='posterior'."
            )
        ends = np.array(self._given_interval) * self._problem.discounting.total
        return Interval.of(ends, "The estimator gave this interval itself.")

    @property
    def _possible(self) -> np.ndarray:
        return possible_returns(self._problem)[:, 0]

    def __repr__(self) -> str:
        summary = (
            f"<Estimate: return {self.expected_return:.6g}, value {self.value:.6g}, uncovered "
            f"{self.uncovered:.3g}, effective sample size {self.effective_sample_size:,.0f}"
        )
        return "\n  ".join([summary, *self.caveats]) + ">"


@shared
def _model_interval(problem: Problem, level: float, method: str, widen: bool) -> Interval:
    """Keep the interval even for a policy whose other work is too large to share."""
    known = problem.tally.intervals
    key = array_checksum(problem.policy), problem.discounting, level, method, widen
    if key not in known:
        known[key] = model_interval(problem, sensitivity_of(problem), level, method, widen)
    return known[key]
