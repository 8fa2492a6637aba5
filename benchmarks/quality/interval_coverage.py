"""How often the 95% intervals hold the truth, where the truth comes from other seeds.

Three agents run on a large pool of seeds. A simulated run takes a few of each dataset's seeds at
random, and its interval is compared with the figure from all the remaining ones. That figure has an
error of its own, so even an exact interval covers a little under 95%; the table says how much.
"""

from itertools import combinations

import numpy as np
from scipy.stats import norm
from world_difficulty import BASELINES

import simudice_bench as sb
from simudice_bench.results.statistics import (
    bounded_interval,
    interquartile_interval,
    mean_interval,
)

AGENTS = ("bc", "vi-lcb", "spibb")
REPEATS = 1_000
POOLS = {
    "`worlds`": {"suite": "worlds", "episodes": (5, 50, 500), "seeds": 240},
    "`stochastic`": {"suite": "stochastic", "episodes": (5, 50, 500), "seeds": 120},
    "`sepsis`": {"suite": "sepsis", "seeds": 20},
}
POOLS["`stochastic`, fresh"] = POOLS["`stochastic`"] | {"fresh": True}
# Where a run's seeds come from, how many it has, and where the truth comes from.
CASES = [
    ("`worlds`", 3, "`worlds`"),
    ("`worlds`", 20, "`worlds`"),
    ("`sepsis`", 5, "`sepsis`"),
    ("`stochastic`, fresh", 3, "`stochastic`, fresh"),
    ("`stochastic`, fresh", 20, "`stochastic`, fresh"),
    ("`stochastic`", 3, "`stochastic`"),
    ("`stochastic`", 20, "`stochastic`"),
    ("`stochastic`", 20, "`stochastic`, fresh"),
]


def run_pool(options):
    """(agents, datasets, sizes, seeds) scores."""
    agents = {f"old-{name}": sb.make_agent(name, **BASELINES[name]) for name in AGENTS}
    trials = sb.benchmark(agents, **options, jobs=1).trials
    axes = ["agent", "dataset", "episodes", "seed"]
    return trials.sort_values(axes).score.to_numpy().reshape(trials[axes].nunique().tolist())


def score_interval(grids):
    return bounded_interval([grid.mean(axis=0) for grid in grids], 0, 100)


def covered(interval, runs, truths):
    """The share of intervals that hold their truth, over lists of (datasets, sizes, seeds)."""
    hits = []
    for run, truth in zip(runs, truths, strict=True):
        _, low, high = interval(list(run))
        wanted = interval(list(truth)).mean if interval is interquartile_interval else truth.mean()
        hits.append(low - 1e-9 <= wanted <= high + 1e-9)
    return np.mean(hits)


def simulate(pool, seeds, truth_pool, rng):
    """Coverage of one simulated run's means, differences, interquartile means and one dataset."""
    order = rng.random((1, pool.shape[1], 1, pool.shape[3])).argsort()
    run = np.take_along_axis(pool, order[..., :seeds], axis=3)
    truth = np.take_along_axis(truth_pool, order[..., seeds:], axis=3)
    pairs, one = list(combinations(range(len(pool)), 2)), [rng.integers(pool.shape[1])]
    differences = ([each[a] - each[b] for a, b in pairs] for each in (run, truth))
    return (
        covered(score_interval, run, truth),
        covered(mean_interval, *differences),
        covered(interquartile_interval, run, truth),
        covered(score_interval, run[:, one], truth[:, one]),
    )


def print_table(pools):
    rng = np.random.default_rng(0)
    print(
        "| Run | Seeds | Truth | Mean | Paired difference | Interquartile mean | One dataset |",
        end="",
    )
    print(" An exact interval |\n|---|--:|---|--:|--:|--:|--:|--:|")
    for name, seeds, truth in CASES:
        shares = np.mean(
            [simulate(pools[name], seeds, pools[truth], rng) for _ in range(REPEATS)], 0
        )
        exact = 2 * norm.cdf(norm.ppf(0.975) * (1 - seeds / POOLS[name]["seeds"]) ** 0.5) - 1
        against = "Its other seeds" if truth == name else truth
        figures = " | ".join(f"{share:.0%}" for share in (*shares, exact))
        print(f"| {name} | {seeds} | {against} | {figures} |", flush=True)


if __name__ == "__main__":
    print_table({name: run_pool(options) for name, options in POOLS.items()})
