"""How good an estimator's trials are. A failed trial counts as the worst possible."""

import math
from typing import NamedTuple

import numpy as np

from simudice_bench.results.ope_trials import EstimatorTrials
from simudice_bench.results.statistics import mean_interval


class OpeStanding(NamedTuple):
    estimator: str
    error: float
    low: float
    high: float
    median_error: float
    at_cap: float
    rank_correlation: float
    regret: float
    ratio_error: float
    effective_sample_size: float
    failed: int
    published: bool


def standing(trials: EstimatorTrials) -> OpeStanding:
    each = target_errors(trials)
    error, low, high = map(float, mean_interval(list(errors(trials))))
    return OpeStanding(
        trials.name,
        error,
        low,
        high,
        median(each),
        float((each == 1).mean()),
        float(rank_correlations(trials).mean()),
        float(regrets(trials).mean()),
        median(trials.metric("ratio_error")),
        median(trials.metric("effective_sample_size")),
        int((trials.errors != "").sum()),
        trials.published,
    )


def target_errors(trials: EstimatorTrials) -> np.ndarray:
    """(datasets, sizes, seeds, targets) |estimate - truth| over the spread of the true values.

    The cap at 1 keeps a single wild estimate from deciding a mean.
    """
    truth = trials.metric("true_value")
    return np.fmin(abs(trials.metric("value") - truth) / np.ptp(truth, axis=-1, keepdims=True), 1)


def errors(trials: EstimatorTrials) -> np.ndarray:
    """(datasets, sizes, seeds) the mean over the targets."""
    return target_errors(trials).mean(axis=-1)


def rank_correlations(trials: EstimatorTrials) -> np.ndarray:
    """(datasets, sizes, seeds) Spearman's, over the targets; 0 where all estimates are equal."""
    values = trials.metric("value")
    first, second = _centred_ranks(values), _centred_ranks(trials.metric("true_value"))
    scale = np.sqrt((first**2).sum(axis=-1) * (second**2).sum(axis=-1))
    correlations = (first * second).sum(axis=-1) / np.where(scale > 0, scale, 1)
    return np.where(np.isnan(values).any(axis=-1), -1.0, correlations)


def regrets(trials: EstimatorTrials) -> np.ndarray:
    """(datasets, sizes, seeds) the true value that the top pick gives up, over the spread.

    Picks that tie are averaged.
    """
    truth, values = trials.metric("true_value"), trials.metric("value")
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
