"""How often the 95% intervals cover the truth, on the benchmark's own score distributions.

Each agent's 20 published seeds stand for the population. Runs of 3 and of 20 seeds are drawn from
them with replacement, so the truth is the published figure.
"""

import numpy as np

import simudice_bench as sb
from simudice_bench.files import shipped
from simudice_bench.results.statistics import interquartile_interval, mean_interval

REPEATS = 200


def coverage(interval, populations, seeds, rng):
    hits = []
    for grids in populations:
        truth = interval(grids).mean
        for _ in range(REPEATS):
            _, low, high = interval([grid[:, rng.integers(20, size=seeds)] for grid in grids])
            hits.append(low - 1e-9 <= truth <= high + 1e-9)
    return f"{np.mean(hits):.0%}"


def main():
    rng = np.random.default_rng(0)
    suites = [
        {
            agent.name: [block.metric("score") for block in board.blocks(agent)]
            for agent in board.agents
            if board.blocks(agent)[0].seeds == 20
        }
        for board in sb.load_results(shipped("leaderboard")).boards()
    ]
    scores = [grids for suite in suites for grids in suite.values()]
    differences = [
        list(np.subtract(grids, suite["simudice"]))
        for suite in suites
        for name, grids in suite.items()
        if name != "simudice"
    ]
    print("| Interval | 3 seeds | 20 seeds |\n|---|--:|--:|")
    for label, interval, populations in (
        ("Mean score on a suite", mean_interval, scores),
        ("Paired difference from SimuDICE on a suite", mean_interval, differences),
        ("Interquartile mean on a suite", interquartile_interval, scores),
        ("Mean score on one dataset", mean_interval, [[g] for grids in scores for g in grids]),
    ):
        print("|", label, *(f"| {coverage(interval, populations, n, rng)}" for n in (3, 20)), "|")


if __name__ == "__main__":
    main()
