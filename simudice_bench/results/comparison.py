"""A comparison pairs two methods' trials, and gives a verdict."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from simudice_bench.results.scorecard import NOISE, paired
from simudice_bench.results.standings import Standings
from simudice_bench.results.statistics import mean_interval
from simudice_bench.results.trials import MethodTrials

if TYPE_CHECKING:
    import pandas as pd


class Comparison:
    """The second method is subtracted from the first, on the seeds that both have."""

    def __init__(self, standings: Standings, first: MethodTrials, second: MethodTrials) -> None:
        self.standings, self.first, self.second = standings, first, second
        interval = standings.difference(first, second)
        self.difference, self.low, self.high = map(float, interval)
        self.sign = standings.metric.significance(interval)  # 1 if the first is the better
        blocks = [*standings.blocks(first), *standings.blocks(second)]
        self.seeds = min(block.seeds for block in blocks)

    def __repr__(self) -> str:
        return f"{self.verdict} {self.coverage}"

    @property
    def verdict(self) -> str:
        """Say in one plain sentence which is better, and by how much."""
        first, second, metric = self.first.name, self.second.name, self.standings.metric
        if math.isnan(self.difference):
            return f"{first} and {second} cannot be compared by this metric."
        needed = -math.floor(math.log10(abs(self.difference) or 1))
        digits, unit = max(metric.digits, min(6, needed)), metric.unit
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
        """Say which trials were used."""
        origins = [
            f"{each.name}'s {'published trials' if each.published else 'trials in these results'}"
            for each in (self.first, self.second)
        ]
        used = f"It uses {' and '.join(origins)}."
        return " ".join([self.standings.scope_sentence, used, *self.standings.caveats])

    @property
    def probability(self) -> float:
        """Give the chance that the first does better on the same data. Ties count half."""
        return float(np.mean([row["probability"] for row in self.dataset_rows]))

    @property
    def per_dataset(self) -> "pd.DataFrame":
        """Give the differences, indexed by dataset."""
        import pandas as pd

        return pd.DataFrame(self.dataset_rows).set_index("dataset")

    @cached_property
    def dataset_rows(self) -> list[dict[str, Any]]:
        return list(map(self._dataset_row, self.standings.by_dataset.values()))

    def _dataset_row(self, part: Standings) -> dict[str, Any]:
        difference, low, high = map(float, part.difference(self.first, self.second))
        (dataset,) = part.sizes
        row = {"dataset": dataset.id, "difference": difference, "low": low, "high": high}
        deciding = part.scorecard.raw_return or part.metric
        blocks = [*part.blocks(self.first), *part.blocks(self.second)]
        first, second = paired(*map(deciding.grid, blocks))
        if part.scorecard.raw_return:
            mean, low, high = map(float, mean_interval([first - second]))  # NaN if any failed
            row |= {"return_difference": mean, "return_low": low, "return_high": high}
        return row | {"probability": _wins(deciding.sign * first, deciding.sign * second)}


def _wins(first: np.ndarray, second: np.ndarray) -> float:
    """Return the share of trials where the first is higher. Ties count half, and NaN loses."""
    return float(0.5 + (_exceeds(first, second).mean() - _exceeds(second, first).mean()) / 2)


def _exceeds(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first - second > NOISE * np.abs(second)) | (np.isnan(second) & ~np.isnan(first))
