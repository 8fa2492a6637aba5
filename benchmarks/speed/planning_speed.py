"""Whole fits against a C loop that makes as many updates. Usage: planning_speed.py [YARDSTICK.c]"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import best_time, header, row, shown

import simudice_bench as sb
from simudice_bench.data.standard import read_frozen
from simudice_bench.data.suites import STANDARD_IDS

YARDSTICK = Path(__file__).resolve().with_name("yardstick.c")


def yardstick_seconds(source=YARDSTICK):
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/yardstick"
        subprocess.run(["gcc", "-O3", "-march=native", source, "-o", program], check=True)
        return min(float(subprocess.check_output(program)) for _ in range(7)) * 1e-9


def long_logs():
    """500 episodes of each standard dataset, where they hold 10,000 steps or more."""
    samples = {each: read_frozen(each).sample(500) for each in STANDARD_IDS}
    return {each: data for each, data in samples.items() if len(data) >= 10_000}


def against_c(name, data, update):
    """The seconds of a fit, and of as many updates in C."""
    agent = sb.make_agent(name)
    rng = np.random.default_rng(0)
    # Each fit gets a copy, which has not yet numbered its steps.
    seconds = best_time(lambda: agent.fit(data.altered(), rng), 0.1)
    return seconds, update * (agent.planning_steps + 1) * len(data)


def main():
    update = yardstick_seconds(*sys.argv[1:])
    print(f"C takes {update * 1e9:.2f} ns an update.")
    header("500 episodes of", "Steps", "`dyna-q`", "Over C", "`simudice`", "Over C")
    for dataset_id, data in long_logs().items():
        cells = []
        for name in "dyna-q", "simudice":
            seconds, in_c = against_c(name, data, update)
            cells += [shown(seconds), f"{seconds / in_c:.2f}x"]
        row(dataset_id, f"{len(data):,}", *cells)


if __name__ == "__main__":
    main()
