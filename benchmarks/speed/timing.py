"""What the timing scripts share."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np

import simudice_bench as sb

TAXI = "simudice/taxi/eps40-v0"
TRIVIAL = "trivial.py:uniform"
_UNIFORM = """import numpy as np
def uniform(data, rng):
    return np.full((data.n_states, data.n_actions), 1 / data.n_actions)
"""


def best_time(call, budget=0.3):
    """The least CPU seconds of as many calls as fit the budget. The first also warms caches."""
    times = []
    while sum(times[1:]) < budget and (len(times) != 1 or times[0] < 5):
        began = time.process_time()
        call()
        times.append(time.process_time() - began)
    return min(times)


def median_times(*calls, turns=15):
    """The calls take turns, so that a busy machine slows them alike.

    These are wall times. In CPU time, one call would pay for the BLAS threads that the last left
    spinning.
    """
    times = [[] for _ in calls]
    for _ in range(turns):
        for own, call in zip(times, calls, strict=True):
            began = time.perf_counter()
            call()
            own.append(time.perf_counter() - began)
    return list(map(median, times))


def fit(name, data):
    """On a copy, for which no earlier fit has left its model."""
    return sb.make_agent(name).fit(data.altered(), np.random.default_rng(0))


class Usage(NamedTuple):
    wall: float
    cpu: float  # with its workers'
    megabytes: float  # of the largest process


def time_python(*arguments, **variables):
    """One Python command, with these environment variables added."""
    began = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | variables)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    cpu = usage.ru_utime + usage.ru_stime
    return Usage(time.perf_counter() - began, cpu, usage.ru_maxrss / 1024)


def time_command(*arguments, **variables):
    return time_python("-m", "simudice_bench", *arguments, **variables)


@contextmanager
def scratch():
    """An empty Minari store, and a working folder that holds only the trivial agent."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["MINARI_DATASETS_PATH"] = f"{folder}/minari"
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        Path("trivial.py").write_text(_UNIFORM)
        yield


def shown(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def header(*titles):
    print("\n|", " | ".join(titles), "|\n|---|" + "--:|" * (len(titles) - 1))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
