"""The curves and the table of claims, with intervals from resampling the seeds."""

import math

import numpy as np
import pandas as pd

from simudice_bench.results.statistics import CONFIDENCE
from simudice_bench.seeding import stream
from simudice_bench.studies.safe_improvement.experiments import CLAIMS, EXPERIMENTS, STATISTICS
from simudice_bench.studies.study import verdict

RESAMPLES = 400
LEAST_SEEDS = 20  # fewer give no interval

Estimates = dict[tuple[str, str, str], np.ndarray]  # by experiment, method and statistic


def estimates(trials: pd.DataFrame) -> Estimates:
    """(1 + resamples, sizes) each statistic of the seeds, and then of each resample of them.

    Every method is resampled alike, so differences stay paired.
    """
    seeds, found = trials["seed"].nunique(), {}
    resamples = RESAMPLES if seeds >= LEAST_SEEDS else 0
    draws = (stream("resample").random((resamples, seeds)) * seeds).astype(int)
    for (experiment, method), rows in trials.groupby(["experiment", "method"]):
        gains = rows.pivot(index="size", columns="seed", values="improvement").to_numpy()
        ordered = np.sort(gains[:, np.vstack([np.arange(seeds), draws])])
        for statistic, share in STATISTICS.items():
            worst = ordered[..., : math.ceil(round(share * seeds, 6))]
            found[experiment, method, statistic] = worst.mean(axis=-1).T
    return found


def curves_table(found: Estimates) -> pd.DataFrame:
    rows = [
        (each.title, method, statistic, size * each.unit[1], *_interval(column))
        for each in EXPERIMENTS
        for method in each.settings
        for statistic in STATISTICS
        for size, column in zip(each.sizes, found[each.title, method, statistic].T, strict=True)
    ]
    keys = ["experiment", "method", "statistic", "size"]
    return pd.DataFrame(rows, columns=[*keys, "improvement", "low", "high"])


def claims_table(found: Estimates) -> pd.DataFrame:
    """Each comparison's difference, averaged over the sizes."""
    rows = []
    for text, experiment, statistic, method, rivals in CLAIMS:
        title = experiment.title
        for rival in rivals:
            gaps = found[title, method, statistic] - found[title, rival, statistic]
            gap, low, high = _interval(gaps.mean(axis=1))
            rows.append((text, title, statistic, method, rival, gap, low, high, verdict(low, high)))
    keys = ["claim", "experiment", "statistic", "method", "rival"]
    return pd.DataFrame(rows, columns=[*keys, "difference", "low", "high", "verdict"])


def _interval(values: np.ndarray) -> tuple[float, float, float]:
    tails = (1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2
    low, high = np.quantile(values[1:], tails) if len(values) > 1 else (np.nan, np.nan)
    return values[0], low, high
