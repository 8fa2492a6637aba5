"""The paired comparison of two agents."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from simudice_bench.results.boards import Board
from simudice_bench.results.statistics import Interval, mean_interval
from simudice_bench.results.trials import AgentTrials

if TYPE_CHECKING:
    import pandas as pd

NOISE = 1e-9  # a smaller difference is rounding


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The first agent minus the second, on the seeds that both have."""

    board: Board
    first: AgentTrials
    second: AgentTrials

    @property
    def difference(self) -> float:
        """In mean score."""
        return float(self._interval.mean)

    @property
    def low(self) -> float:
        return float(self._interval.low)

    @property
    def high(self) -> float:
        return float(self._interval.high)

    @property
    def seeds(self) -> int:
        return min(first.shape[1] for first, _ in self._paired("score"))

    @property
    def sign(self) -> int:
        """1 if the first is significantly better, -1 if the second is, else 0."""
        return (self.low > NOISE) - (self.high < -NOISE)

    @cached_property
    def probability(self) -> float:
        """That the first has the higher raw return on the same data. Ties count half."""
        return float(np.mean([_wins(*pair) for pair in self._paired("expected_return")]))

    @cached_property
    def dataset_rows(self) -> list[dict]:
        rows = []
        pairs = zip(self._paired("score"), self._paired("expected_return"), strict=True)
        for setting, (scores, returns) in zip(self.board.sizes, pairs, strict=True):
            difference, low, high = map(float, mean_interval([scores[0] - scores[1]]))
            raw = mean_interval([returns[0] - returns[1]])  # NaN if any trial failed
            rows.append(
                {
                    "dataset": setting.id,
                    "difference": difference,
                    "low": low,
                    "high": high,
                    "return_difference": float(raw.mean),
                    "return_low": float(raw.low),
                    "return_high": float(raw.high),
                    "probability": _wins(*returns),
                }
            )
        return rows

    @property
    def per_dataset(self) -> "pd.DataFrame":
        """The differences in score and in raw return, indexed by dataset."""
        import pandas as pd

        return pd.DataFrame(self.dataset_rows).set_index("dataset")

    @property
    def verdict(self) -> str:
        """One plain sentence."""
        first, second = self.first.name, self.second.name
        digits = max(1, min(6, -math.floor(math.log10(abs(self.difference) or 1))))
        if math.isnan(self.low):
            return (
                f"{first} minus {second} is {self.difference:+.{digits}f} points, but one seed "
                "gives no interval, so run more before you conclude anything."
            )
        interval = f"95% interval {self.low:+.{digits}f} to {self.high:+.{digits}f}"
        evidence = f"({interval}, {self.seeds} paired seeds)"
        if self.sign == 0:
            return (
                f"The data cannot separate {first} from {second}: the difference is "
                f"{self.difference:+.{digits}f} points {evidence}."
            )
        word = "better" if self.sign > 0 else "worse"
        size = f"{abs(self.difference):.{digits}f}"
        return f"{first} is {word} than {second} by {size} points {evidence}."

    def __repr__(self) -> str:
        return f"{self.verdict} {self.board.coverage}"

    @cached_property
    def _interval(self) -> Interval:
        return mean_interval([first - second for first, second in self._paired("score")])

    def _paired(self, metric: str) -> list[tuple[np.ndarray, np.ndarray]]:
        blocks = zip(self.board.blocks(self.first), self.board.blocks(self.second), strict=True)
        return [
            (first.metric(metric)[:, : second.seeds], second.metric(metric)[:, : first.seeds])
            for first, second in blocks
        ]


def exceeds(first: np.ndarray | float, second: np.ndarray) -> np.ndarray:
    """Where a return is higher by more than rounding. Any return exceeds a failed trial's NaN."""
    return (first - second > NOISE * np.abs(second)) | (np.isnan(second) & ~np.isnan(first))


def _wins(first: np.ndarray, second: np.ndarray) -> float:
    return float(0.5 + (exceeds(first, second).mean() - exceeds(second, first).mean()) / 2)
