"""Ranking and comparing agents."""

import math
from typing import Any

import numpy as np

from simudice_bench.results.boards import Measure
from simudice_bench.results.comparison import NOISE, Comparison, paired, wins
from simudice_bench.results.results import TrackResults
from simudice_bench.results.standings import Standings
from simudice_bench.results.statistics import (
    interquartile_interval,
    known_mean,
    mean_interval,
    worst_tenth,
)
from simudice_bench.results.trials import Block, MethodTrials
from simudice_bench.tracks.agents import AGENTS

TARGET_SCORE = 90
SCORE = Measure(
    name="score",
    of=lambda block: block.metric("score"),
    bounds=(0, 100),
    sign=1,
    unit="points",
    digits=1,
    standard_sizes=lambda dataset_id: AGENTS.standard_grid(dataset_id)[0],
)


def below_behavior(block: Block) -> np.ndarray:
    """(sizes, seeds) where a trial failed, or its return is below the behaviour's."""
    gain = block.metric("improvement")  # NaN also where the behaviour is optimal
    return np.where(np.isnan(gain), block.metric("score") < 100 - 1e-6, gain < -NOISE)


class AgentStandings(Standings):
    def further_columns(self, method: MethodTrials) -> dict[str, Any]:
        blocks, scores = self.board.blocks(method), self.board.grids(method)
        iqm, iqm_low, iqm_high = map(float, interquartile_interval(scores).within(*SCORE.bounds))
        means = zip(self.board.common_sizes, self.curve(method).mean, strict=True)
        return {
            "iqm": iqm,
            "iqm_low": iqm_low,
            "iqm_high": iqm_high,
            "cvar": worst_tenth(scores),
            **{
                name: known_mean([block.metric(name) for block in blocks])  # failures left out
                for name in ("improvement", "expected_return", "success_rate", "training_score")
            },
            "at_floor": known_mean([grid == 0 for grid in scores]),
            "below_behavior": known_mean(list(map(below_behavior, blocks))),
            "episodes_to_90": next((n for n, mean in means if mean >= TARGET_SCORE), math.nan),
        }


class AgentComparison(Comparison):
    """Raw returns decide the probability, since they differ below the floor too."""

    def further_columns(self, place: int) -> dict[str, float]:
        setting, sizes = list(self.board.sizes.items())[place]
        blocks = self.first.block(setting, sizes), self.second.block(setting, sizes)
        first, second = paired(*(block.metric("expected_return") for block in blocks))
        mean, low, high = map(float, mean_interval([first - second]))  # NaN if any trial failed
        returns = {"return_difference": mean, "return_low": low, "return_high": high}
        return returns | {"probability": wins(first, second)}


class Results(TrackResults):
    """Agents' trials."""

    schema, measure, command = AGENTS.schema, SCORE, "run"
    standings_of, comparison_of = AgentStandings, AgentComparison


load_results = Results.load
