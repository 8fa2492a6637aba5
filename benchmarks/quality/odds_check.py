"""How often a dataset is refused for its odds, when they are the table's and when they are not."""

import gymnasium as gym
import numpy as np

import simudice_bench as sb
from simudice_bench.data.scoring import dataset_task

SEEDS = 100
# The chance of moving as intended: in the table, and in the episodes.
CASES = [(0.9, 0.9), (1 / 3, 1 / 3), (0.9, 0.8), (1 / 3, 0.5), (1 / 3, 0.8)]
SIZES = 5, 20, 100


def lake(success_rate):
    return sb.make_task(gym.make("FrozenLake-v1", map_name="8x8", success_rate=success_rate))


def refused(data, task):
    try:
        dataset_task(data, task)
    except sb.BenchError:
        return True
    return False


def main():
    print("| Table | Truth |", " | ".join(f"{size} episodes" for size in SIZES), "|")
    print("|--:" * (2 + len(SIZES)) + "|")
    for stated, real in CASES:
        task, uniform = lake(stated), np.full((64, 4), 0.25)
        pool = sb.collect_dataset(lake(real), behavior=uniform, episodes=SEEDS * max(SIZES))
        parts = np.arange(pool.n_episodes).reshape(SEEDS, -1)
        counts = [
            sum(refused(pool.select(part[:size]).anonymous(), task) for part in parts)
            for size in SIZES
        ]
        print(f"| {stated:.2f} | {real:.2f} |", " | ".join(map(str, counts)), "|", flush=True)


if __name__ == "__main__":
    main()
