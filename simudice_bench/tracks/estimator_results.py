"""Ranking estimators. A failed trial counts as the worst possible."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from simudice_bench.errors import BenchError
from simudice_bench.results.boards import Board, Measure
from simudice_bench.results.results import Names, TrackResults
from simudice_bench.results.standings import Standings
from simudice_bench.results.statistics import known_mean
from simudice_bench.results.trials import Block, MethodTrials
from simudice_bench.tracks.estimators import ESTIMATES, INTERVAL_DIGITS

LEVEL = 0.95  # of the stored intervals
HONEST = 0.9  # the coverage from which intervals rank by their width
WIDEST = 10.0  # spreads


def spreads(block: Block) -> np.ndarray:
    """(sizes, seeds, 1) the range of the true values, which on a drawn world can be nothing."""
    return np.maximum(np.ptp(block.metric("true_value"), axis=-1, keepdims=True), 1e-12)


def target_errors(block: Block) -> np.ndarray:
    """(sizes, seeds, targets) |estimate - truth| over the spread of the true values.

    The cap at 1 keeps a single wild estimate from deciding a mean.
    """
    return np.fmin(abs(block.metric("value") - block.metric("true_value")) / spreads(block), 1)


def errors(block: Block) -> np.ndarray:
    """(sizes, seeds) the mean over the targets."""
    return target_errors(block).mean(axis=-1)


def target_widths(block: Block) -> np.ndarray:
    """(sizes, seeds, targets) each interval's width over the spread; NaN where none is stored."""
    width = np.minimum((block.metric("high") - block.metric("low")) / spreads(block), WIDEST)
    return np.where(block.failed, WIDEST, width)


def target_misses(block: Block) -> np.ndarray:
    """(sizes, seeds, targets) how far each interval is from holding the truth, over the spread."""
    truth = block.metric("true_value")
    distance = np.maximum(block.metric("low") - truth, truth - block.metric("high"))
    rounding = abs(truth) * 10.0 ** (1 - INTERVAL_DIGITS)
    return np.where(block.failed, WIDEST, np.maximum(distance - rounding, 0) / spreads(block))


def coverages(block: Block) -> np.ndarray:
    """(sizes, seeds) the share of the targets whose interval holds the truth."""
    return 1 - np.sign(target_misses(block)).mean(axis=-1)


def widths(block: Block) -> np.ndarray:
    """(sizes, seeds) the mean over the targets."""
    return target_widths(block).mean(axis=-1)


def interval_scores(block: Block) -> np.ndarray:
    """(sizes, seeds) Winkler's score x, which honest intervals minimise, as x / (1 + x)."""
    score = target_widths(block) + 2 / (1 - LEVEL) * target_misses(block)
    return np.where(block.failed, 1.0, 1 - 1 / (1 + score)).mean(axis=-1)


def rank_correlations(block: Block) -> np.ndarray:
    """(sizes, seeds) Spearman's, over the targets; 0 where all estimates are equal."""
    values = block.metric("value")
    first, second = _centred_ranks(values), _centred_ranks(block.metric("true_value"))
    scale = np.sqrt((first**2).sum(axis=-1) * (second**2).sum(axis=-1))
    correlations = (first * second).sum(axis=-1) / np.where(scale > 0, scale, 1)
    return np.where(np.isnan(values).any(axis=-1), -1.0, correlations)


def regrets(block: Block) -> np.ndarray:
    """(sizes, seeds) the true value that the top pick gives up, over the spread.

    Picks that tie are averaged.
    """
    truth, values = block.metric("true_value"), block.metric("value")
    losses = (truth.max(axis=-1, keepdims=True) - truth) / spreads(block)
    picks = values == values.max(axis=-1, keepdims=True)  # none, if any failed
    count = picks.sum(axis=-1)
    return np.where(count > 0, (losses * picks).sum(axis=-1) / np.maximum(count, 1), 1.0)


def median(values: np.ndarray) -> float:
    """Of the values that exist; NaN if none does."""
    present = values[~np.isnan(values)]
    return float(np.median(present)) if present.size else math.nan


def _centred_ranks(values: np.ndarray) -> np.ndarray:
    """Twice each value's distance from the middle rank. Ties share the mean of their ranks."""
    own, others = values[..., :, None], values[..., None, :]
    return (own > others).sum(axis=-1) - (own < others).sum(axis=-1)


ERROR = Measure(
    name="error",
    of=errors,
    bounds=(0, 1),
    sign=-1,
    unit="in error",
    digits=3,
    standard_sizes=lambda dataset_id: ESTIMATES.standard_grid(dataset_id)[0],
)
INTERVAL_SCORE = replace(ERROR, name="interval_score", of=interval_scores, unit="in interval score")


class EstimatorStandings(Standings):
    @cached_property
    def _intervals(self) -> dict[MethodTrials, tuple[float, float]]:
        """Each estimator's coverage and median width."""
        found = {}
        for method in self.board.methods:
            blocks = self.board.blocks(method)
            every = np.concatenate([target_widths(block).ravel() for block in blocks])
            found[method] = known_mean(list(map(coverages, blocks))), median(every)
        return found

    def _interval_rank(self, method: MethodTrials) -> float:
        """Honest intervals come first, the narrowest leading; then the rest, by coverage."""
        keys = {
            each: (-min(coverage, HONEST), round(width, 3))
            for each, (coverage, width) in self._intervals.items()
            if not math.isnan(coverage)
        }
        return 1 + sum(key < keys[method] for key in keys.values()) if method in keys else math.nan

    def further_columns(self, method: MethodTrials) -> dict[str, Any]:
        blocks = self.board.blocks(method)
        each = np.concatenate([target_errors(block).ravel() for block in blocks])
        return {
            "median_error": median(each),
            "at_cap": float((each == 1).mean()),
            "rank_correlation": known_mean(list(map(rank_correlations, blocks))),
            "regret": known_mean(list(map(regrets, blocks))),
            "coverage": self._intervals[method][0],
            "width": self._intervals[method][1],
            "interval_rank": self._interval_rank(method),
            **{
                name: median(np.concatenate([block.metric(name).ravel() for block in blocks]))
                for name in ("ratio_error", "effective_sample_size")
            },
        }


class OpeResults(TrackResults):
    """Estimators' trials."""

    schema, measure, command = ESTIMATES.schema, ERROR, "ope"
    standings_of = EstimatorStandings

    @property
    def intervals(self) -> "OpeResults":
        """The same trials, with `standings` and `compare` by the interval score."""
        return _IntervalResults(self.methods, self._stored[len(self.methods) :])

    def board(
        self, suite: Names = None, datasets: Names = None, published: bool | Names = True
    ) -> Board:
        """Where the estimators share no trials, those of the one that has the most."""
        try:
            return super().board(suite, datasets, published)
        except BenchError:
            if len(self.methods) == 1:
                raise
        largest = max(self.methods, key=lambda each: len(each.scope))
        return type(self)([largest], self._stored).board(suite, datasets, published)


class _IntervalResults(OpeResults):
    measure = INTERVAL_SCORE


load_ope_results = OpeResults.load
