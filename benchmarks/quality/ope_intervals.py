"""How often exact DualDICE's 95% interval holds the true value. Run it with no arguments."""

import numpy as np

import simudice_bench as sb

CASES = (("frozenlake-slippery", 50), ("frozenlake-slippery", 500), ("taxi", 200))
SEEDS = range(1_000, 1_100)
GAMMA = 0.95


def main() -> None:
    print("| Data | Episodes | Mean uncovered | Default | `widen=False` |\n|:--|--:|--:|--:|--:|")
    for env, episodes in CASES:
        origin = sb.collect_dataset(env, epsilon=0.4, episodes=1, seed=SEEDS[0]).origin
        policy = sb.greedy_policy(origin.behavior_q, 0.2)
        truth, rows = sb.ope.true_value(policy, env, GAMMA), []
        for seed in SEEDS:
            data = sb.collect_dataset(env, behavior=origin.behavior, episodes=episodes, seed=seed)
            estimate = sb.ope.dualdice(data, policy, GAMMA)
            intervals = [estimate.interval(widen=widen) for widen in (True, False)]
            rows.append([estimate.uncovered, *(low <= truth <= high for low, high in intervals)])
        shares = " | ".join(f"{share:.0%}" for share in np.mean(rows, axis=0))
        print(f"| {env} | {episodes} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
