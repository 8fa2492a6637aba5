"""Whole fits against a C loop that makes as many updates. Usage: planning_speed.py [YARDSTICK.c]"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from timing import best_time, header, row, shown

import simudice_bench as sb
from simudice_bench.data.standard import read_frozen
from simudice_bench.data.suites import STANDARD_IDS


def yardstick_seconds(source):
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/yardstick"
        subprocess.run(["gcc", "-O3", "-march=native", source, "-o", program], check=True)
        return min(float(subprocess.check_output(program)) for _ in range(7)) * 1e-9


def main():
    update = yardstick_seconds(
        sys.argv[1] if sys.argv[1:] else Path(__file__).with_name("yardstick.c")
    )
    print(f"C takes {update * 1e9:.2f} ns an update.")
    header("500 episodes of", "Steps", "`dyna-q`", "Over C", "`simudice`", "Over C")
    for dataset_id in STANDARD_IDS:
        data, cells = read_frozen(dataset_id).sample(500), []
        if len(data) < 10_000:
            continue
        for agent in map(sb.make_agent, ("dyna-q", "simudice")):
            seconds = best_time(partial(agent.fit, data, np.random.default_rng(0)))
            in_c = update * (agent.planning_steps + 1) * len(data)
            cells += [shown(seconds), f"{seconds / in_c:.2f}x"]
        row(dataset_id, f"{len(data):,}", *cells)


if __name__ == "__main__":
    main()
