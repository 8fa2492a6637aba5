"""The authors' Taxi curves, and how far ours lie from them.

`taxi_published.csv` holds per-step rewards from the result logs that Brita, Bongers and Oliehoek
published with SimuDICE (github.com/Catalin-2002/SimuDICE, commit e603c9e), rounded to three places.
Those runs used one dataset, one iteration, lambda 1000, and a Dyna-Q that draws from all pairs.
"""

from pathlib import Path

import pandas as pd

from simudice_bench.studies.thesis.variants import Q_LEARNING, dyna_q, simudice

PUBLISHED_EPSILONS = (0.1, 0.7)
PUBLISHED_VARIANTS = {  # by the file's columns
    "q_learning": Q_LEARNING,
    "dyna_q_10": dyna_q("all", 10),
    "dyna_q_20": dyna_q("all", 20),
    "simudice_10": simudice(planning_steps=10, iterations=1, lam=1000),
    "simudice_20": simudice(planning_steps=20, iterations=1, lam=1000),
}


def published_curves() -> pd.DataFrame:
    """Columns: env, epsilon, episodes, agent, published."""
    wide = pd.read_csv(Path(__file__).with_name("taxi_published.csv"))
    wide = wide.rename(columns=PUBLISHED_VARIANTS)
    curves = wide.melt(["epsilon", "episodes"], var_name="agent", value_name="published")
    return curves.assign(env="taxi")


def published_errors(trials: pd.DataFrame) -> pd.DataFrame:
    """For each published curve, the mean absolute error of our mean curve."""
    keys = ["env", "epsilon", "agent", "episodes"]
    ours = trials.groupby(keys, as_index=False)["per_step_reward"].mean()
    both = published_curves().merge(ours, on=keys)
    errors = (both["per_step_reward"] - both["published"]).abs()
    curves = both.assign(mean_absolute_error=errors).groupby(["epsilon", "agent"], sort=False)
    return curves["mean_absolute_error"].mean().reset_index()
