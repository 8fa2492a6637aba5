"""What the minimax solver and dataset augmentation change in SimuDICE. Run it with no arguments.

Each seed has freshly collected episodes, which all variants share, so the differences are paired.
"""

from itertools import product

import numpy as np

import simudice_bench as sb
from simudice_bench.results.statistics import stratified_interval

ENVIRONMENTS = ("taxi", "frozenlake", "cliffwalking", "taxi-rainy")
EPSILONS = (0.1, 0.4, 0.7)
SIZES = (20, 100, 500)
SEEDS = range(1_000, 1_010)
LAMBDAS = (100, 1)  # the DICE term has 1% and 50% of the sampling mass
VARIANTS = ({}, {"solver": "minimax"}, {"solver": "minimax", "augment": True})


def scores(env: str, epsilon: float) -> np.ndarray:
    """(lambdas, variants, seeds), averaged over the sizes."""
    behavior = sb.collect_dataset(env, epsilon=epsilon, episodes=1, seed=SEEDS[0]).origin.behavior
    totals = np.zeros((len(LAMBDAS), len(VARIANTS), len(SEEDS)))
    for place, seed in enumerate(SEEDS):
        data = sb.collect_dataset(env, behavior=behavior, episodes=SIZES[-1], seed=seed)
        for size, (lam, variant) in product(SIZES, np.ndindex(totals.shape[:2])):
            agent = sb.make_agent("simudice", lam=LAMBDAS[lam], **VARIANTS[variant])
            policy = agent.fit(data.sample(size), np.random.default_rng(seed))
            totals[lam, variant, place] += sb.evaluate(policy, env).score
    return totals / len(SIZES)


def difference(strata: np.ndarray) -> str:
    return "{:+z.1f} ({:+z.1f} to {:+z.1f})".format(*stratified_interval(list(strata)))


def main() -> None:
    found = {env: np.array([scores(env, each) for each in EPSILONS]) for env in ENVIRONMENTS}
    found["all four"] = np.concatenate(list(found.values()))
    print("| lam | Environment | Score, exact | Minimax minus exact | Augmented minus minimax |")
    print("|--:|:--|--:|--:|--:|")
    for (place, lam), (env, values) in product(enumerate(LAMBDAS), found.items()):
        exact, minimax, augmented = values[:, place].swapaxes(0, 1)
        changes = f"{difference(minimax - exact)} | {difference(augmented - minimax)}"
        print(f"| {lam} | {env} | {exact.mean():.1f} | {changes} |")


if __name__ == "__main__":
    main()
