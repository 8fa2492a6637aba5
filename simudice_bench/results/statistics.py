"""Intervals for means over datasets, whose seeds are independent samples."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

CONFIDENCE = 0.95


class Interval(NamedTuple):
    """Floats, or arrays of them. `low` and `high` are NaN with one seed."""

    mean: Any
    low: Any
    high: Any


def stratified_interval(strata: Sequence[np.ndarray]) -> Interval:
    """The mean of the strata's means, with a Welch-Satterthwaite t-interval.

    A stratum is (..., seeds): independent samples along its last axis.
    """
    counts = np.array([stratum.shape[-1] for stratum in strata])
    mean = sum(stratum.sum(axis=-1) / stratum.shape[-1] for stratum in strata) / len(strata)
    if counts.min() < 2:
        return Interval(mean, mean * np.nan, mean * np.nan)
    variances = np.stack([stratum.var(axis=-1, ddof=1) for stratum in strata], axis=-1) / counts
    total = variances.sum(axis=-1)
    shares = variances / np.where(total > 0, total, 1)[..., None]
    freedom = 1 / np.maximum((shares**2 / (counts - 1)).sum(axis=-1), 1e-9)
    margin = stdtrit(freedom, (1 + CONFIDENCE) / 2) * np.sqrt(total) / len(strata)
    return Interval(mean, mean - margin, mean + margin)


def mean_interval(grids: Sequence[np.ndarray]) -> Interval:
    """For one (sizes, seeds) grid a dataset. A seed's sizes are nested, so they count as one."""
    return stratified_interval([grid.mean(axis=0) for grid in grids])


def interquartile_interval(grids: Sequence[np.ndarray]) -> Interval:
    """The mean of the middle half of all trials.

    As in Yuen's test, its error is twice that of the mean of the winsorised trials.
    """
    ordered = np.sort(np.concatenate([grid.ravel() for grid in grids]))
    middle = ordered[len(ordered) // 4 : len(ordered) - len(ordered) // 4]
    weight = len(grids) / len(middle)
    winsorised = [grid.clip(middle[0], middle[-1]) * grid.size * weight for grid in grids]
    centre, _, high = mean_interval(winsorised)
    mean = middle.mean()
    return Interval(mean, mean - (high - centre), mean + (high - centre))
