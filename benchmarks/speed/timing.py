"""What the timing scripts share."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, contextmanager


def best_time(call, budget=0.3):
    """The least seconds of as many calls as fit the budget. The first call also warms caches."""
    times = []
    while sum(times[1:]) < budget and (len(times) != 1 or times[0] < 5):
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return min(times)


def time_python(*arguments):
    """Seconds, and the megabytes of the largest process, of one Python command."""
    began = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def time_command(*arguments):
    return time_python("-m", "simudice_bench", *arguments)


@contextmanager
def scratch():
    """An empty working folder and Minari store."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["MINARI_DATASETS_PATH"] = f"{folder}/minari"
        yield


def shown(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def header(*titles):
    print("\n|", " | ".join(titles), "|\n|---|" + "--:|" * (len(titles) - 1))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
