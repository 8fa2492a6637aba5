"""CPU time to draw datasets, once the kernels are loaded, and of the compiled sampler alone."""

import time
from functools import partial

import numpy as np
from timing import header, row, shown

import simudice_bench as sb
from simudice_bench.data.sources import open_source
from simudice_bench.mdp.sampling import sample_episodes


def cpu_time(call):
    began = time.process_time()
    call()
    return time.process_time() - began


def main():
    header("Suite", "Mean draw", "Slowest dataset")
    for suite, fresh in (("worlds", False), ("sepsis", False), ("paper", True)):
        times = []
        for dataset_id in sb.SUITES[suite]:
            source = open_source(dataset_id, fresh=fresh)
            source.draw(0)
            times.append(np.mean([cpu_time(partial(source.draw, seed)) for seed in (1, 2, 3)]))
        row(f"`{suite}`" + ", fresh" * fresh, shown(np.mean(times)), shown(max(times)))

    header("Uniform episodes of Taxi", "Compiled sampler", "Stepping Gymnasium")
    task, uniform = sb.make_task("taxi"), np.full((500, 6), 1 / 6)
    for episodes in (100, 1_000):
        rng = np.random.default_rng(0)
        ours = partial(sample_episodes, task.table, uniform, task.horizon, episodes, rng)
        stepped = partial(sb.collect_dataset, "taxi", behavior=uniform, episodes=episodes)
        row(f"{episodes:,}", shown(cpu_time(ours)), shown(cpu_time(stepped)))


if __name__ == "__main__":
    main()
