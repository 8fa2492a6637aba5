"""A board, measured by any metric and set against a reference: what a table or a figure shows."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from simudice_bench.report.presentation import Metric
from simudice_bench.results.boards import Board
from simudice_bench.results.comparison import Comparison
from simudice_bench.results.standings import Standings
from simudice_bench.results.statistics import Interval
from simudice_bench.results.trials import DatasetKey, MethodTrials

# Too many lines hide each other. Of more than this, a chart draws the leaders, the reference and
# the best of the user's own, unless the reader chooses.
MOST_LINES, LEADERS = 7, 3


@dataclass(frozen=True, eq=False)
class Ranking:
    board: Board  # whose measure is the metric
    metric: Metric
    reference: MethodTrials | None
    standings_of: type[Standings] = Standings

    @classmethod
    def of(cls, board: Board, metric: Metric, reference: MethodTrials | None) -> "Ranking":
        return cls(replace(board, measure=metric.replacing(board.measure)), metric, reference)

    @property
    def caption(self) -> str:
        return " ".join([self.board.coverage, *self.board.caveats])

    @cached_property
    def estimates(self) -> dict[MethodTrials, Interval]:
        board = self.board
        return {each: board.measure.interval(board.grids(each)) for each in board.methods}

    @cached_property
    def ranked(self) -> list[MethodTrials]:
        """Those that have a value of the metric, best first."""
        return self._standings.methods

    @property
    def methods(self) -> list[MethodTrials]:
        others = [each for each in self.board.methods if each not in self.ranked]
        return self.ranked + sorted(others, key=lambda each: each.name)

    @cached_property
    def rows(self) -> dict[MethodTrials, dict[str, Any]]:
        """The standings of the ranked methods."""
        return dict(zip(self.ranked, self._standings.rows, strict=True))

    def lead(self, method: MethodTrials) -> Comparison | None:
        """The method minus the reference."""
        if self.reference is None or method is self.reference:
            return None
        return Comparison(self.board, method, self.reference)

    @cached_property
    def by_size(self) -> dict[int, "Ranking"]:
        """At each size that all the datasets have."""
        board = self.board
        scopes = {n: frozenset((each, n) for each in board.sizes) for n in board.common_sizes}
        return {n: replace(self, board=replace(board, scope=scope)) for n, scope in scopes.items()}

    @cached_property
    def by_dataset(self) -> dict[DatasetKey, "Ranking"]:
        return {each: replace(self, board=self.board.only(each)) for each in self.board.sizes}

    def only(self, methods: list[MethodTrials]) -> "Ranking":
        return replace(self, board=replace(self.board, methods=methods))

    def featured(self, own: set[str]) -> "Ranking":
        if len(self.methods) <= MOST_LINES:
            return self
        mine = [each for each in self.methods if each.name in own][:LEADERS]
        wanted = {*self.ranked[:LEADERS], *mine, self.reference}
        return self.only([each for each in self.methods if each in wanted])

    def levels(self) -> dict[str, float]:
        """Such as the optimum: the mean over the datasets, if all of them have it."""
        found = levels_by_dataset(self.board, self.metric)
        means = {label: float(np.mean([each[label] for each in found])) for label in found[0]}
        return {label: level for label, level in means.items() if not math.isnan(level)}

    def profile(self, method: MethodTrials, thresholds: np.ndarray) -> np.ndarray:
        """The share of trials that do better than each threshold, with equal weight by dataset."""
        sign = self.metric.sign
        datasets = [known for g in self.board.grids(method) if (known := g[~np.isnan(g)]).size]
        margin = 1e-5 * np.ptp(thresholds)  # so that a trial at the best end counts all the way
        tested = np.minimum(sign * thresholds, (sign * thresholds).max() - margin)
        return np.mean([(sign * each[:, None] > tested).mean(axis=0) for each in datasets], axis=0)

    @cached_property
    def _standings(self) -> Standings:
        known = [each for each, found in self.estimates.items() if not math.isnan(found.mean)]
        whole = len(known) == len(self.board.methods)
        return self.standings_of(self.board if whole else replace(self.board, methods=known))


def levels_by_dataset(board: Board, metric: Metric) -> list[dict[str, float]]:
    """All methods meet the same behaviours, so the one with the most seeds speaks for them."""
    fullest = max(board.methods, key=lambda each: board.blocks(each)[0].seeds)
    blocks = zip(board.sizes, board.blocks(fullest), strict=True)
    return [metric.levels(*each) if metric.levels else {} for each in blocks]
