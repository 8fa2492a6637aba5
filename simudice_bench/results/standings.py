"""Each agent's figures on a board, and its rank."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from simudice_bench.results.boards import Board
from simudice_bench.results.comparison import Comparison, exceeds
from simudice_bench.results.statistics import (
    Interval,
    interquartile_interval,
    mean_interval,
    stratified_interval,
)
from simudice_bench.results.trials import AgentTrials, Block

TARGET_SCORE = 90


class Standing(NamedTuple):
    agent: str
    score: float
    low: float
    high: float
    rank: int  # 1 plus the number of agents that are significantly better
    iqm: float
    iqm_low: float
    iqm_high: float
    expected_return: float  # of the trials that did not fail, as is success_rate
    success_rate: float
    at_floor: float  # share of trials
    below_behavior: float  # share of trials whose raw return is below the behaviour's
    episodes_to_90: float  # the smallest size with that mean score; NaN if none has it
    seeds: int
    failed: int
    published: bool


@dataclass(frozen=True, eq=False)
class Standings:
    board: Board

    @cached_property
    def agents(self) -> list[AgentTrials]:
        """Best first."""
        return sorted(self.board.agents, key=lambda a: (-self._scores[a.name].mean, a.name))

    @cached_property
    def rows(self) -> list[Standing]:
        return [self._row(agent) for agent in self.agents]

    def versus(self, first: str, second: str) -> Interval:
        """The paired difference in score."""
        if (first, second) in self._pairs:
            pair = self._pairs[first, second]
            return Interval(pair.difference, pair.low, pair.high)
        pair = self._pairs[second, first]
        return Interval(0.0 - pair.difference, 0.0 - pair.high, 0.0 - pair.low)

    def sign(self, first: str, second: str) -> int:
        """1 if the first is significantly better, -1 if the second is, else 0."""
        if (first, second) in self._pairs:
            return self._pairs[first, second].sign
        return 0 if first == second else -self._pairs[second, first].sign

    def curve(self, agent: AgentTrials, metric: str = "score") -> Interval:
        """At each size that all the board's datasets have."""
        blocks = [block.only(self.board.common_sizes) for block in self.board.blocks(agent)]
        return stratified_interval([block.metric(metric) for block in blocks])

    def profile(self, agent: AgentTrials, thresholds: np.ndarray) -> np.ndarray:
        """The share of trials that score above each threshold."""
        grids = _scores(self.board.blocks(agent))
        return np.mean([(g.reshape(-1, 1) > thresholds).mean(axis=0) for g in grids], axis=0)

    @cached_property
    def _scores(self) -> dict[str, Interval]:
        return {a.name: mean_interval(_scores(self.board.blocks(a))) for a in self.board.agents}

    @cached_property
    def _pairs(self) -> dict[tuple[str, str], Comparison]:
        pairs = combinations(self.board.agents, 2)
        return {(a.name, b.name): Comparison(self.board, a, b) for a, b in pairs}

    def _row(self, agent: AgentTrials) -> Standing:
        blocks = self.board.blocks(agent)
        score, low, high = map(float, self._scores[agent.name])
        iqm, iqm_low, iqm_high = map(float, interquartile_interval(_scores(blocks)))
        means = zip(self.board.common_sizes, self.curve(agent).mean, strict=True)
        below = [
            exceeds(setting.behavior_return, block.metric("expected_return"))
            for setting, block in zip(self.board.sizes, blocks, strict=True)
        ]
        return Standing(
            agent=agent.name,
            score=score,
            low=low,
            high=high,
            rank=1 + sum(self.sign(other.name, agent.name) > 0 for other in self.board.agents),
            iqm=iqm,
            iqm_low=iqm_low,
            iqm_high=iqm_high,
            expected_return=_mean([block.metric("expected_return") for block in blocks]),
            success_rate=_mean([block.metric("success_rate") for block in blocks]),
            at_floor=_mean([grid == 0 for grid in _scores(blocks)]),
            below_behavior=_mean(below),
            episodes_to_90=next((size for size, mean in means if mean >= TARGET_SCORE), math.nan),
            seeds=min(block.seeds for block in blocks),
            failed=int(sum(block.failed.sum() for block in blocks)),
            published=agent.published,
        )


def _scores(blocks: list[Block]) -> list[np.ndarray]:
    return [block.metric("score") for block in blocks]


def _mean(grids: list[np.ndarray]) -> float:
    """Over datasets, of each dataset's mean, leaving out NaN."""
    known = [values.mean() for grid in grids if (values := grid[~np.isnan(grid)]).size]
    return float(np.mean(known)) if known else math.nan
