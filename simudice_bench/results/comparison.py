"""The paired comparison of two methods."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from simudice_bench.results.boards import Board
from simudice_bench.results.statistics import Interval, seed_means, stratified_interval
from simudice_bench.results.trials import MethodTrials

if TYPE_CHECKING:
    import pandas as pd

NOISE = 1e-9  # a smaller difference is rounding
Pair = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The first method minus the second, in the board's measure, on the seeds that both have."""

    board: Board
    first: MethodTrials
    second: MethodTrials

    @property
    def difference(self) -> float:
        return float(self._interval.mean)

    @property
    def low(self) -> float:
        return float(self._interval.low)

    @property
    def high(self) -> float:
        return float(self._interval.high)

    @property
    def seeds(self) -> int:
        return min(first.shape[1] for first, _ in self._measured)

    @property
    def sign(self) -> int:
        """1 if the first is significantly better, -1 if the second is, else 0."""
        return self.board.measure.sign * ((self.low > NOISE) - (self.high < -NOISE))

    @property
    def probability(self) -> float:
        """That the first does better on the same data. Ties count half."""
        return float(np.mean([row["probability"] for row in self.dataset_rows]))

    @cached_property
    def dataset_rows(self) -> list[dict]:
        rows = []
        for place, setting in enumerate(self.board.sizes):
            difference, low, high = map(float, self._difference([self._measured[place]]))
            row = {"dataset": setting.id, "difference": difference, "low": low, "high": high}
            rows.append(row | self.further_columns(place))
        return rows

    def further_columns(self, place: int) -> dict[str, float]:
        """Of the dataset at this place on the board."""
        first, second = self._measured[place][:: self.board.measure.sign]
        return {"probability": wins(first, second)}

    @property
    def per_dataset(self) -> "pd.DataFrame":
        """The differences, indexed by dataset."""
        import pandas as pd

        return pd.DataFrame(self.dataset_rows).set_index("dataset")

    @property
    def verdict(self) -> str:
        """One plain sentence."""
        first, second, measure = self.first.name, self.second.name, self.board.measure
        needed = -math.floor(math.log10(abs(self.difference) or 1))
        digits, unit = max(measure.digits, min(6, needed)), measure.unit
        if math.isnan(self.low):
            return (
                f"{first} minus {second} is {self.difference:+.{digits}f} {unit}, but one seed "
                "gives no interval, so run more before you conclude anything."
            )
        interval = f"95% interval {self.low:+.{digits}f} to {self.high:+.{digits}f}"
        evidence = f"({interval}, {self.seeds} paired seeds)"
        if self.sign == 0:
            return (
                f"The data cannot separate {first} from {second}: the difference is "
                f"{self.difference:+.{digits}f} {unit} {evidence}."
            )
        word = "better" if self.sign > 0 else "worse"
        size = f"{abs(self.difference):.{digits}f}"
        return f"{first} is {word} than {second} by {size} {unit} {evidence}."

    @property
    def coverage(self) -> str:
        """Sentences on which trials were used."""
        origins = [
            f"{each.name}'s {'published trials' if each.published else 'trials in these results'}"
            for each in (self.first, self.second)
        ]
        used = f"It uses {' and '.join(origins)}."
        return " ".join([self.board.coverage, used, *self.board.caveats])

    def __repr__(self) -> str:
        return f"{self.verdict} {self.coverage}"

    @cached_property
    def _measured(self) -> list[Pair]:
        return list(map(paired, self.board.grids(self.first), self.board.grids(self.second)))

    @cached_property
    def _interval(self) -> Interval:
        return self._difference(self._measured)

    def _difference(self, pairs: Sequence[Pair]) -> Interval:
        if summary := self.board.measure.summary:
            firsts, seconds = zip(*pairs, strict=True)
            return Interval(summary(firsts) - summary(seconds), math.nan, math.nan)
        lowest, highest = self.board.measure.bounds
        interval = stratified_interval(seed_means([first - second for first, second in pairs]))
        return interval.within(lowest - highest, highest - lowest)


def paired(first: np.ndarray, second: np.ndarray) -> Pair:
    """Two (sizes, seeds) grids, cut to the seeds that both have."""
    return first[:, : second.shape[1]], second[:, : first.shape[1]]


def wins(first: np.ndarray, second: np.ndarray) -> float:
    """The share of trials where the first is higher. Ties count half, and NaN, a failure, loses."""
    return float(0.5 + (_exceeds(first, second).mean() - _exceeds(second, first).mean()) / 2)


def _exceeds(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first - second > NOISE * np.abs(second)) | (np.isnan(second) & ~np.isnan(first))
