"""What every estimator returns."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from simudice_bench.data.dataset import Dataset
from simudice_bench.errors import BenchError, check_choice, check_integer, check_number
from simudice_bench.limits import MAX_TRIALS
from simudice_bench.seeding import stream

NEGLIGIBLE_MASS = 1e-9


@dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """An estimate of (1 - gamma) E[sum gamma^t r], and how far the data supports it."""

    value: float
    ratios: np.ndarray | None  # (S, A) against plain data frequencies; 0 on unseen pairs
    uncovered: float  # E[gamma^tau], tau the policy's first step onto an unseen pair
    bounds: tuple[float, float]  # the value, if the uncovered mass earns the worst or best reward
    effective_sample_size: float  # in steps
    caveats: tuple[str, ...]  # reasons to distrust the value
    _data: Dataset = field(kw_only=True)
    _repeat: Callable[[Dataset], "Estimate"] = field(kw_only=True)

    @property
    def identified(self) -> bool:
        """Whether the data holds every pair that the policy reaches in the empirical model."""
        return self.uncovered <= NEGLIGIBLE_MASS

    def interval(
        self, level: float = 0.95, resamples: int = 200, seed: int = 0, *, widen: bool = True
    ) -> tuple[float, float]:
        """A percentile bootstrap interval over episodes.

        It runs from a low quantile of the lower bound to a high one of the upper bound, so it
        allows for the uncovered mass. With `widen=False` it is of `value` alone.
        """
        tail = (1 - check_number("level", level, 0, 1, open_low=True, open_high=True)) / 2
        check_integer("resamples", resamples, 2, MAX_TRIALS)
        check_choice("widen", widen, (False, True))
        rng, episodes = stream("bootstrap", check_integer("seed", seed)), self._data.n_episodes
        if episodes < 2:
            raise BenchError("A bootstrap over episodes needs at least two. Pass more data.")
        ends = np.empty((resamples, 2))
        for row in ends:
            again = self._repeat(self._data.select(rng.integers(episodes, size=episodes)))
            row[:] = again.bounds if widen else again.value
        return float(np.quantile(ends[:, 0], tail)), float(np.quantile(ends[:, 1], 1 - tail))

    def __repr__(self) -> str:
        summary = (
            f"<Estimate {self.value:.6g}, uncovered {self.uncovered:.3g}, "
            f"effective sample size {self.effective_sample_size:,.0f}"
        )
        return "\n  ".join([summary, *self.caveats]) + ">"
