"""The order of the methods on a board, and how sure it is."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from simudice_bench.results.boards import Board
from simudice_bench.results.comparison import NOISE, Comparison
from simudice_bench.results.statistics import Interval, bounded_interval
from simudice_bench.results.trials import MethodTrials


@dataclass(frozen=True, eq=False)
class Standings:
    board: Board

    @cached_property
    def methods(self) -> list[MethodTrials]:
        """Best first."""
        return sorted(self.board.methods, key=lambda each: (self._rank(each), each.name))

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        return [self._row(each) for each in self.methods]

    def further_columns(self, method: MethodTrials) -> dict[str, Any]:
        """A track's own figures."""
        return {}

    def curve(self, method: MethodTrials) -> Interval:
        """The measure at each size that all the board's datasets have."""
        board = self.board
        if not board.common_sizes:
            return Interval(*np.empty((3, 0)))
        blocks = [method.block(setting, board.common_sizes) for setting in board.sizes]
        return bounded_interval(list(map(board.measure.of, blocks)), *board.measure.bounds)

    @cached_property
    def _means(self) -> dict[MethodTrials, Interval]:
        board = self.board
        return {each: board.measure.interval(board.grids(each)) for each in board.methods}

    def _rank(self, method: MethodTrials) -> int:
        """The position by mean. Equal means share one."""
        leads = np.array([each.mean for each in self._means.values()]) - self._means[method].mean
        return 1 + int((self.board.measure.sign * leads > NOISE).sum())

    @cached_property
    def _signs(self) -> dict[MethodTrials, list[int]]:
        """Each method's paired tests against the others."""
        signs = defaultdict(list)
        for first, second in combinations(self.board.methods, 2):
            sign = Comparison(self.board, first, second).sign
            signs[first].append(sign)
            signs[second].append(-sign)
        return signs

    def _row(self, method: MethodTrials) -> dict[str, Any]:
        blocks, rank, signs = self.board.blocks(method), self._rank(method), self._signs[method]
        mean, low, high = map(float, self._means[method])
        return {
            method.schema.method: method.name,
            self.board.measure.name: mean,
            "low": low,
            "high": high,
            "rank": rank,
            # A paired test sees only the common seeds, so it can contradict the means.
            "rank_low": min(rank, 1 + signs.count(-1)),
            "rank_high": max(rank, len(self.board.methods) - signs.count(1)),
            **self.further_columns(method),
            "seeds": min(block.seeds for block in blocks),
            "failed": int(sum(block.failed.sum() for block in blocks)),
            "published": method.published,
        }
