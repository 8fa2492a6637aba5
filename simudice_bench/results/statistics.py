"""Estimate means over datasets with intervals, taking seeds as independent samples."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

CONFIDENCE = 0.95
FEW_SEEDS = 10  # fewer than these, in all, often agree by chance


class MeanInterval(NamedTuple):
    """An interval holds floats, or arrays of them. `low` and `high` are NaN with one seed."""

    mean: Any
    low: Any
    high: Any

    def within(self, lowest: float, highest: float) -> "MeanInterval":
        """Cut to the range that the mean must lie in, which cannot lower its coverage."""
        return MeanInterval(self.mean, np.maximum(self.low, lowest), np.minimum(self.high, highest))


def student_quantile(freedom: Any) -> Any:
    """Return the standard errors that an interval spans on each side of its mean."""
    from scipy.special import stdtrit  # slow to import, and a run's workers should start first

    return stdtrit(freedom, (1 + CONFIDENCE) / 2)


def stratified_interval(strata: Sequence[np.ndarray]) -> MeanInterval:
    """Return the mean of the strata's means, with a Welch-Satterthwaite t-interval.

    A stratum is (..., seeds): independent samples along its last axis.
    """
    counts = np.array([stratum.shape[-1] for stratum in strata])
    # Standings make hundreds of these, so strata of one shape share their NumPy calls.
    stacks = [np.array(list(alike)) for _, alike in groupby(strata, lambda each: each.shape)]
    mean = sum(row for each in stacks for row in each.sum(axis=-1) / each.shape[-1]) / len(strata)
    if counts.min() < 2:
        return MeanInterval(mean, mean * np.nan, mean * np.nan)
    variances = np.concatenate([each.var(axis=-1, ddof=1) for each in stacks])
    variances = np.ascontiguousarray(np.moveaxis(variances, 0, -1)) / counts
    total = variances.sum(axis=-1)
    shares = variances / np.where(total > 0, total, 1)[..., None]
    freedom = 1 / np.maximum((shares**2 / (counts - 1)).sum(axis=-1), 1e-9)
    margin = student_quantile(freedom) * np.sqrt(total) / len(strata)
    return MeanInterval(mean, mean - margin, mean + margin)


def bounded_interval(strata: Sequence[np.ndarray], lowest: float, highest: float) -> MeanInterval:
    """Return `stratified_interval` for values that lie between two bounds.

    A few seeds that all agree would give no width. They leave room for the largest share of other
    seeds that they could all have missed, anywhere between the bounds.
    """
    mean, low, high = stratified_interval(strata).within(lowest, highest)
    if np.isinf(highest - lowest):
        return MeanInterval(mean, low, high)
    seeds = sum(stratum.shape[-1] for stratum in strata)
    missed = (1 - (1 - CONFIDENCE) ** (1 / seeds)) * (seeds < FEW_SEEDS) * (high - low < 1e-9)
    return MeanInterval(mean, low - missed * (mean - lowest), high + missed * (highest - mean))


def worst_tenth(grids: Sequence[np.ndarray]) -> float:
    """Average the lowest tenth of the seeds (rounded up), and then the sizes and datasets."""
    return float(np.mean([np.sort(g)[:, : -(-g.shape[1] // 10)].mean() for g in grids]))


def known_mean(grids: Sequence[np.ndarray]) -> float:
    """Average the datasets' means, leaving out NaN."""
    known = [each.sum() / each.size for grid in grids if (each := grid[~np.isnan(grid)]).size]
    return float(np.mean(known)) if known else np.nan


def seed_means(grids: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Average each seed over its sizes, leaving out NaN. The results average to `known_mean`."""
    strata = []
    for grid in grids:
        means = grid.sum(axis=0) / len(grid)  # every pair comes here, and `mean` is slower
        if math.isnan(means.sum()):
            known = ~np.isnan(grid)
            if not known.any():
                continue
            means = np.nanmean(grid[:, known.any(axis=0)], axis=0)
            means += grid[known].mean() - means.mean()
        strata.append(means)
    return strata or [np.array([np.nan])]


def mean_interval(grids: Sequence[np.ndarray]) -> MeanInterval:
    """Take one (sizes, seeds) grid a dataset. A seed's sizes are nested, so they count as one."""
    return stratified_interval([grid.mean(axis=0) for grid in grids])


def interquartile_interval(grids: Sequence[np.ndarray]) -> MeanInterval:
    """Return the mean of the middle half of all trials.

    As in Yuen's test, its error is twice that of the mean of the winsorised trials.
    """
    ordered = np.sort(np.concatenate([grid.ravel() for grid in grids]))
    middle = ordered[len(ordered) // 4 : len(ordered) - len(ordered) // 4]
    weight = len(grids) / len(middle)
    winsorised = [grid.clip(middle[0], middle[-1]) * grid.size * weight for grid in grids]
    centre, _, high = mean_interval(winsorised)
    mean = middle.mean()
    return MeanInterval(mean, mean - (high - centre), mean + (high - centre))
