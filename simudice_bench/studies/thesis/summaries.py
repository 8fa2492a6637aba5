"""Curves, means and paired differences. A seed is one sample, since its sizes are nested."""

import numpy as np
import pandas as pd
from scipy.special import stdtr

from simudice_bench.results.statistics import stratified_interval
from simudice_bench.studies.thesis.experiments import (
    CONTRASTS,
    EPSILONS,
    METRICS,
    PUBLISHED,
    SWEEP,
    SWEEP_ROWS,
    Contrast,
    ThesisFigure,
)
from simudice_bench.studies.thesis.published import published_curves

_CELL = ["env", "epsilon", "agent"]


def figure_table(trials: pd.DataFrame, figure: ThesisFigure) -> pd.DataFrame:
    """Every point of a figure. `row` counts its rows of panels from 1."""
    lines = pd.DataFrame(
        [
            (number, row.env, row.metric, epsilon, label, each)
            for number, row in enumerate(figure.rows, 1)
            for epsilon in figure.epsilons
            for label, each in row.curves.items()
        ],
        columns=["row", "env", "metric", "epsilon", "label", "agent"],
    )
    drawn = trials.merge(lines[_CELL].drop_duplicates())
    table = lines.merge(_intervals(_by_seed(drawn, [*_CELL, "episodes"])))
    return table.merge(published_curves(), how="left") if figure == PUBLISHED else table


def means_table(trials: pd.DataFrame) -> pd.DataFrame:
    """Each agent's mean over the sizes."""
    return _intervals(_by_seed(trials, _CELL))


def differences_table(
    trials: pd.DataFrame, contrasts: tuple[Contrast, ...] = CONTRASTS
) -> pd.DataFrame:
    """Agent minus baseline on the same episodes, averaged over the sizes.

    `adjusted_p` is a paired t-test's, times the number of differences in its topic (Bonferroni).
    """
    by_seed = _by_seed(trials, _CELL)
    means = dict(zip(by_seed.index, by_seed.to_numpy(), strict=True))
    differences = {
        (each.topic, each.env, each.agent, each.baseline, metric, epsilon): (
            means[metric, each.env, epsilon, each.agent]
            - means[metric, each.env, epsilon, each.baseline]
        )
        for each in contrasts
        for metric in METRICS
        for epsilon in EPSILONS
    }
    names = ["topic", "env", "agent", "baseline", "metric", "epsilon"]
    # Rounded, or equal policies could differ significantly in their last bit.
    samples = pd.DataFrame(differences).T.rename_axis(names).round(9)
    table = _intervals(samples)
    tests = table.groupby("topic")["topic"].transform("size")
    return table.assign(adjusted_p=np.minimum(_p_values(samples) * tests, 1))


def sweep_table(differences: pd.DataFrame) -> pd.DataFrame:
    """Every point of the lambda plot: SimuDICE minus planning by counts alone."""
    points = pd.DataFrame(
        [
            (number, env, metric, f"{ratios.capitalize()} ratios", lam, each)
            for number, (env, metric) in enumerate(SWEEP_ROWS, 1)
            for ratios, line in SWEEP.items()
            for lam, each in line.items()
        ],
        columns=["row", "env", "metric", "label", "lam", "agent"],
    )
    return points.merge(differences[differences["topic"] == "lambda"].drop(columns="topic"))


def _by_seed(trials: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Means indexed by metric and `keys`, with a column for each seed."""
    means = trials.groupby([*keys, "seed"])[list(METRICS)].mean()
    tables = {metric: means[metric].unstack("seed") for metric in METRICS}
    return pd.concat(tables, names=["metric"])


def _intervals(samples: pd.DataFrame) -> pd.DataFrame:
    interval = stratified_interval([samples.to_numpy()])
    return pd.DataFrame(interval._asdict(), index=samples.index).reset_index()


def _p_values(samples: pd.DataFrame) -> np.ndarray:
    """Two-sided, for a mean of zero; NaN with one seed."""
    means, errors = samples.mean(axis=1), samples.sem(axis=1)
    statistics = (means / errors).where(means != 0, 0)
    return 2 * stdtr(samples.shape[1] - 1, -statistics.abs().to_numpy())
