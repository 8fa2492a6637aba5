"""Whole commands, from start to exit, beginning with an empty store and no compiled kernels."""

import os
from pathlib import Path

import numpy as np
from timing import header, row, scratch, shown, time_command, time_python

THREE = ["--agent", "q-learning", "--agent", "dyna-q", "--agent", "simudice"]
TRIVIAL = ["--agent", "trivial.py:uniform"]
TAXI = "simudice/taxi/eps40-v0"
UNIFORM = """import numpy as np
def uniform(data, rng):
    return np.full((data.n_states, data.n_actions), 1 / data.n_actions)
"""


def report(label, *arguments, repeats=1, timer=time_command):
    seconds, megabytes = min(timer(*arguments) for _ in range(repeats))
    row(label, shown(seconds), f"{megabytes:.0f} MB")
    return seconds


def main():
    os.environ["NUMBA_CACHE_DIR"] = str(Path("kernels").absolute())
    Path("trivial.py").write_text(UNIFORM)
    np.save("policy.npy", np.full((500, 6), 1 / 6))
    header("Command", "Time", "Largest process")
    report("`import simudice_bench`", "-c", "import simudice_bench", repeats=5, timer=time_python)
    report("`--help`", "--help", repeats=5)
    report("`run`, the thesis's three agents, the very first time", "run", *THREE)
    report("The same again (3,780 trials)", "run", *THREE, repeats=2)
    report("`run`, every tabular agent, compiling the other agents", "run")
    report("The same again", "run")
    report("`run`, a trivial agent, to verdict and page", "run", *TRIVIAL, "--out", "a", repeats=2)
    one = report("`run --agent simudice --seeds 200 --jobs 1`", *long_run(1))
    two = report("The same with `--jobs 2`", *long_run(2))
    report("`compare`", "compare", "simudice", "dyna-q", repeats=2)
    report("`compare`, 200 seeds", "compare", "simudice", "dyna-q", "--out", "long2")
    report("`report`", "report", repeats=2)
    report("`report`, 200 seeds", "report", "--out", "long2")
    report("`agents check`", "agents", "check", "trivial.py:uniform")
    report("`evaluate`", "evaluate", "policy.npy", "--env", "taxi", repeats=2)
    report("`datasets generate`, Taxi", "datasets", "generate", "me/taxi-v0", "--env", "taxi")
    report("`datasets export`, Taxi to CSV", "datasets", "export", TAXI, "taxi.csv")
    report("`ope`, storing 18 more datasets and compiling", "ope", "--out", "ope")
    report("The same again", "ope", "--out", "ope")
    report("`reproduce`", "reproduce")
    print(f"\nTwo cores are {one / two:.2f} times as fast as one.")

    short, long = (
        time_command("run", *TRIVIAL, "--jobs", 1, "--seeds", n, "--out", "b")[0] for n in (20, 200)
    )
    print(f"The harness costs {shown((long - short) / (180 * 63))} a trial, on one core.")


def long_run(jobs):
    return "run", "--agent", "simudice", "--seeds", 200, "--jobs", jobs, "--out", f"long{jobs}"


if __name__ == "__main__":
    with scratch():
        main()
