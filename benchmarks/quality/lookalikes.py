"""Datasets from the standard recipes with other seeds, so tuning never sees the real ones."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

import simudice_bench as sb
from simudice_bench.data.suites import standard_recipe

SIZES = (5, 10, 20, 50, 100, 200, 500)

Case = tuple[str, object, sb.Dataset]  # its group, the task to score on, and the data


def suite_cases(seeds: Iterable[int]) -> list[Case]:
    """For each seed, a new behaviour and new episodes for each standard dataset, at every size."""
    cases = []
    for seed in seeds:
        for suite, dataset_ids in sb.SUITES.items():
            for env, options in map(standard_recipe, dataset_ids):
                data = sb.collect_dataset(env, episodes=max(SIZES), seed=seed, **options)
                cases += sized_cases(suite, env, data)
    return cases


def sized_cases(group: str, env: object, data: sb.Dataset) -> list[Case]:
    task = sb.make_task(env, data.horizon)
    return [(group, task, data.sample(size).anonymous()) for size in SIZES]


def mean_scores(fit: Callable, cases: list[Case]) -> pd.Series:
    """The mean score in each group."""
    rng = np.random.default_rng(0)
    scores = pd.Series([sb.evaluate(fit(data, rng), task).score for _, task, data in cases])
    return scores.groupby([group for group, _, _ in cases], sort=False).mean()
