"""Collecting fresh episodes for each seed, and fitting every agent to them."""

import joblib
import numpy as np
import pandas as pd

import simudice_bench as sb
from simudice_bench.harness.progress import progress_bar
from simudice_bench.seeding import stream
from simudice_bench.studies.thesis.experiments import SIZES, Plan
from simudice_bench.studies.thesis.variants import Variant

FIRST_DATA_SEED = 1_000  # clear of the standard datasets, which use seed 0
RECORDED = ("per_step_reward", "expected_return", "success_rate", "score")


def run_trials(plan: Plan, seeds: int, jobs: int) -> pd.DataFrame:
    """One row for each seed, env, epsilon, size and agent, in an order that `jobs` leaves alone."""
    work = [
        joblib.delayed(_dataset_trials)(env, epsilon, seed, variants)
        for seed in range(seeds)
        for (env, epsilon), variants in plan.items()
    ]
    parts = []
    with progress_bar("Datasets", len(work)) as advance:
        for part in joblib.Parallel(n_jobs=min(jobs, len(work)), return_as="generator")(work):
            parts.append(part)
            advance()
    return pd.concat(parts, ignore_index=True)


def _dataset_trials(env: str, epsilon: float, seed: int, variants: list[Variant]) -> pd.DataFrame:
    """The seed trains its own behaviour and logs its own episodes; each size is a prefix."""
    logged = sb.collect_dataset(
        env, epsilon=epsilon, episodes=max(SIZES), seed=FIRST_DATA_SEED + seed
    ).anonymous()
    agents = {each.spec: sb.make_agent(each.agent, **dict(each.parameters)) for each in variants}
    rows = []
    for episodes in SIZES:
        data = logged.select(np.arange(episodes))
        cell = env, epsilon, seed, episodes
        coverage = sb.empirical_model(data).seen.mean()
        for spec, agent in agents.items():
            # Every agent starts from the same generator, which tightens paired differences.
            result = sb.evaluate(agent.fit(data, stream("reproduce", *map(str, cell))), env)
            rows.append((*cell, coverage, spec, *(getattr(result, name) for name in RECORDED)))
    columns = ["env", "epsilon", "seed", "episodes", "coverage", "agent", *RECORDED]
    return pd.DataFrame(rows, columns=columns)
