"""Pick each baseline's one setting: at most 12 tried, by the mean of the three suites' scores.

Run: python benchmarks/quality/tune_baselines.py
"""

from itertools import product

import pandas as pd
from lookalikes import mean_scores, suite_cases

import simudice_bench as sb

SEEDS = (1000, 1001, 1002, 1003)
GAMMAS = (0.95, 0.99)
GRIDS = {
    "bc": {"stochastic": (False, True)},
    "value-iteration": {"gamma": (0.8, 0.9, 0.95, 0.98, 0.99, 0.995)},
    "vi-lcb": {"gamma": GAMMAS, "penalty": (0.0003, 0.001, 0.003, 0.01, 0.03, 0.1)},
    "spibb": {"gamma": GAMMAS, "threshold": (2, 3, 5, 10, 20, 50)},
    "cql": {"gamma": GAMMAS, "alpha": (0.001, 0.003, 0.01, 0.03, 0.1, 0.3)},
    "optidice": {"gamma": GAMMAS, "alpha": (0.0001, 0.0003, 0.001, 0.003, 0.01, 0.1)},
}


def main() -> None:
    cases = suite_cases(SEEDS)
    for name, grid in GRIDS.items():
        settings = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
        table = pd.DataFrame(
            {str(each): mean_scores(sb.make_agent(name, **each).fit, cases) for each in settings}
        ).T
        table["mean"] = table.mean(axis=1)
        print(f"{name}: best is {table['mean'].idxmax()}\n{table.round(1)}\n", flush=True)


if __name__ == "__main__":
    main()
