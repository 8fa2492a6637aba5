import json
import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

import simudice_bench as sb
from support import SMALL, SMALL_OPTIONS, command, contents, wait_until

# The first fit on the cluster kills the Dask worker that started it.
AGENT = """
import os, psutil, signal
from near import SHARPNESS
def act(data, rng):
    from tools.lazy import FACTOR
    if "TRIGGER" in os.environ:
        assert "папка" not in __file__
        try:
            os.remove(os.environ["TRIGGER"])
        except FileNotFoundError:
            pass
        else:
            os.kill(psutil.Process().parent().ppid(), signal.SIGKILL)
    return rng.dirichlet([SHARPNESS * FACTOR] * 4, 16)
"""


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers on loopback, in a folder and a Minari store of their own."""
    home = tmp_path / "cluster"
    home.mkdir()
    env = {**os.environ, "MINARI_DATASETS_PATH": str(home / "store"), "TRIGGER": str(home / "kill")}
    shared = ["--host", "127.0.0.1", "--scheduler-file", "scheduler.json", "--no-dashboard"]
    shared += ["--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def start(*arguments):
            line = [sys.executable, "-m", "dask", *arguments, *shared]
            process = stack.enter_context(subprocess.Popen(line, cwd=home, env=env))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        file = home / "scheduler.json"
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        yield json.loads(file.read_text())["address"], home, workers


def test_a_cluster_gives_the_same_files_though_a_worker_is_killed(here, cluster):
    address, home, workers = cluster
    (here / "tools").mkdir()
    for name, text in {"agent": AGENT, "near": "SHARPNESS = 1", "tools/lazy": "FACTOR = 2"}.items():
        (here / f"{name}.py").write_text(text, encoding="utf-8")
    run = ["run", "--agent", "simudice", "--agent", "agent.py:act", *SMALL_OPTIONS]
    (home / "kill").touch()
    done = command(*run, "--out", "far", "--scheduler", address)
    assert done.returncode == 0, done.stderr
    assert sorted(worker.poll() or 0 for worker in workers) == [-9, 0]
    assert not (home / "store").exists()
    assert command(*run, "--out", "near").returncode == 0
    assert contents(here / "far") == contents(here / "near")

    def in_memory(data, rng):
        if data.n_episodes == 5:
            os._exit(1)
        return rng.dirichlet([1] * 4, 16)

    far, near = (sb.benchmark(in_memory, **SMALL, scheduler=each) for each in (address, None))
    assert far.failures == {"in_memory": 3}
    assert far.trials.equals(near.trials)


def test_a_bad_address_is_bad_input(here):
    done = command("run", "--agent", "bc", *SMALL_OPTIONS, "--scheduler", "nonsense://x")
    assert (done.returncode, "No Dask scheduler" in done.stderr) == (2, True)
