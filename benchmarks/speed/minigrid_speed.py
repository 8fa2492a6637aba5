"""CPU time of exact scoring on MiniGrid, with the uniform policy, which reaches every state.

Run: python benchmarks/speed/minigrid_speed.py
"""

from functools import partial
from time import process_time
from timeit import repeat

import numpy as np
from timing import header, row, shown

import simudice_bench as sb


def main() -> None:
    header("Dataset", "Drawing it", "Held-out score", "Training score")
    for dataset_id in sb.SUITES["minigrid"][::3]:
        data = sb.load_dataset(dataset_id)
        task, uniform = sb.make_task(data), np.full((data.n_states, 7), 1 / 7)
        scorings = (partial(sb.evaluate, uniform, each) for each in (task, task.training))
        calls = partial(sb.load_dataset, dataset_id), *scorings
        row(dataset_id, *(shown(min(repeat(call, timer=process_time, number=1))) for call in calls))


if __name__ == "__main__":
    main()
