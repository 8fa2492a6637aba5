"""Ranking estimators. A failed trial counts as the worst possible."""

import math
from typing import Any

import numpy as np

from simudice_bench.errors import BenchError
from simudice_bench.results.boards import Board, Measure
from simudice_bench.results.results import Names, TrackResults
from simudice_bench.results.standings import Standings
from simudice_bench.results.statistics import known_mean
from simudice_bench.results.trials import Block, MethodTrials
from simudice_bench.tracks.estimators import ESTIMATES


def target_errors(block: Block) -> np.ndarray:
    """(sizes, seeds, targets) |estimate - truth| over the spread of the true values.

    The cap at 1 keeps a single wild estimate from deciding a mean.
    """
    truth = block.metric("true_value")
    return np.fmin(abs(block.metric("value") - truth) / np.ptp(truth, axis=-1, keepdims=True), 1)


def errors(block: Block) -> np.ndarray:
    """(sizes, seeds) the mean over the targets."""
    return target_errors(block).mean(axis=-1)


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
    losses = (truth.max(axis=-1, keepdims=True) - truth) / np.ptp(truth, axis=-1, keepdims=True)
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


class EstimatorStandings(Standings):
    def further_columns(self, method: MethodTrials) -> dict[str, Any]:
        blocks = self.board.blocks(method)
        each = np.concatenate([target_errors(block).ravel() for block in blocks])
        return {
            "median_error": median(each),
            "at_cap": float((each == 1).mean()),
            "rank_correlation": known_mean(list(map(rank_correlations, blocks))),
            "regret": known_mean(list(map(regrets, blocks))),
            **{
                name: median(np.concatenate([block.metric(name).ravel() for block in blocks]))
                for name in ("ratio_error", "effective_sample_size")
            },
        }


class OpeResults(TrackResults):
    """Estimators' trials."""

    columns, measure, command = ESTIMATES.columns, ERROR, "ope"
    standings_of = EstimatorStandings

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
        return OpeResults([largest], self._stored).board(suite, datasets, published)


load_ope_results = OpeResults.load
