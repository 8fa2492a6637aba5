"""The speed targets, each measured within one run. They need two idle cores, and gcc.

    python benchmarks/speed/targets.py [--old CHECKOUT] [TARGET]...

CHECKOUT is a tree of an earlier release. Without it, the targets that compare with it are left out.
"""

import argparse
import itertools
import os
import time
from functools import partial
from pathlib import Path

import numpy as np
import ope_speed
import psutil
from planning_speed import against_c, long_logs, yardstick_seconds
from timing import (
    TAXI,
    TRIVIAL,
    fit,
    header,
    median_times,
    row,
    scratch,
    shown,
    time_command,
    time_python,
)

import simudice_bench as sb
from simudice_bench.data.suites import standard_grid
from simudice_bench.tracks.agents import agent_registry

THESIS = "q-learning", "dyna-q", "simudice"
TEN = (*THESIS, "bc", "value-iteration", "vi-lcb", "spibb", "cql", "optidice", "plan-or-clone")
TINY = "--episodes", 5, "--seeds", 1  # enough to compile the kernels
# Runs a command, and then prints its own CPU time, without that of its workers.
OWN_TIME = """
import atexit, time
from simudice_bench.cli import main
atexit.register(lambda: open("seconds.txt", "w").write(str(time.process_time())))
main()
"""
# It runs in a process of its own, since a fork costs more the more a process holds.
FORK_LOOP = """
import os, pickle, time, numpy as np, simudice_bench as sb
from simudice_bench.data.suites import standard_grid
from trivial import uniform

def trials(dataset_id, sizes, seeds):
    for seed in range(seeds):
        data = sb.load_dataset(dataset_id, seed)
        for size in sizes:
            sample, (reader, writer) = data.sample(size, seed), os.pipe()
            if (child := os.fork()) == 0:
                with open(writer, "wb") as pipe:
                    pickle.dump(uniform(sample, np.random.default_rng(seed)), pipe)
                os._exit(0)
            os.close(writer)
            with open(reader, "rb") as pipe:
                sb.evaluate(pickle.load(pipe), data)
            os.waitpid(child, 0)

for each in sb.SUITES["worlds"]:
    trials(each, [5], 1)
began = time.perf_counter()
for each in sb.SUITES["worlds"]:
    trials(each, *standard_grid(each))
open("seconds.txt", "w").write(str(time.perf_counter() - began))
"""
folders = (f"out{number}" for number in itertools.count())


def ratio(work, seconds, against, most=np.inf, least=0):
    target = f"{least:.3g}x or more" if least else f"{most:.3g}x or less"
    met = "Yes" if least <= seconds / against <= most else "No"
    row(work, f"{shown(seconds)} / {shown(against)}", f"{seconds / against:.2f}x", target, met)


def limit(work, seconds, most):
    row(work, shown(seconds), "", f"{most} s or less", "Yes" if seconds <= most else "No")


def anew(*arguments, **variables):
    """A command that writes to a folder of its own, so that it reuses no trial and no page."""
    return time_command(*arguments, "--out", next(folders), **variables)


def run(*agents):
    return "run", *(word for agent in agents for word in ("--agent", agent))


def bare_loop():
    """The time of the plainest loop over the same grid of trials."""
    agents = list(map(sb.make_agent, THESIS))
    datasets = {each: sb.load_dataset(each) for each in sb.SUITES["paper"]}
    tasks = {each: sb.make_task(data) for each, data in datasets.items()}
    start = time.perf_counter()
    for dataset_id, data in datasets.items():
        sizes, seeds = standard_grid(dataset_id)
        for size, seed in itertools.product(sizes, range(seeds)):
            sample = data.sample(size, seed)
            for agent in agents:
                sb.evaluate(agent.fit(sample, np.random.default_rng(seed)), tasks[dataset_id])
    return time.perf_counter() - start


def bare():
    anew(*run(*THESIS), *TINY)
    times = np.min([(anew(*run(*THESIS)).wall, bare_loop()) for _ in range(4)], axis=0)
    work = "`run` of the thesis's three agents, over a bare loop that samples, fits and scores"
    ratio(work, *times, 1.5)


def first():
    empty = "NUMBA_CACHE_DIR", "MINARI_DATASETS_PATH", "MPLCONFIGDIR"
    anew(*run(*THESIS), *TINY)  # for the bytecode, which installing writes
    caches = {name: str(Path(next(folders)).absolute()) for name in empty}
    times = (anew(*run(*THESIS), **caches).wall for _ in range(2))
    ratio("The first such `run` after installing, over the second", *times, 2)


def c_loop():
    update = yardstick_seconds()
    times = [against_c("simudice", data, update) for data in long_logs().values()]
    worst = max(times, key=lambda pair: pair[0] / pair[1])
    ratio("A SimuDICE fit over the C loop, on the worst dataset", *worst, 2)


def unvisited():
    small, wide = ope_speed.taxi(), ope_speed.spread()
    write = partial(np.full, wide[1].shape, 0.5)
    fits = {
        name: [partial(fit, name, case[0].anonymous()) for case in (small, wide)]
        for name in agent_registry().defaults
    }
    # At gamma 0, so that the solver's own time does not drown the difference.
    estimates = {
        name: [partial(ope_speed.estimate, name, case, 0) for case in (small, wide)]
        for name in ope_speed.TABULAR
    }
    for kind, calls in ("agent", fits), ("estimator", estimates):
        added = {}
        for name, pair in calls.items():
            compact, spread, one_write = median_times(*pair, write, turns=51)
            added[name] = spread - compact, one_write
        worst = max(added, key=lambda name: added[name][0] / added[name][1])
        work = f"Time that unvisited states add, over one table write: worst {kind} (`{worst}`)"
        ratio(work, *added[worst], 5)


def workers():
    anew(*run("simudice"), *TINY)
    command = *run("simudice"), "--seeds", 200, "--jobs"
    times = np.min([[anew(*command, jobs).wall for jobs in (1, 2)] for _ in range(3)], axis=0)
    ratio("`run` of SimuDICE on 200 seeds, one worker over two", *times, least=1.8)


def worlds():
    anew(*run(TRIVIAL, *TEN), "--suite", "worlds", *TINY)
    limit("Ten tabular agents on `worlds`", anew(*run(*TEN), "--suite", "worlds").wall, 120)


def reported_seconds():
    return float(Path("seconds.txt").read_text())


def main_share():
    for agent, name in (TRIVIAL, "a trivial agent of your own"), ("bc", "the built-in `bc`"):
        command = *run(agent), "--suite", "worlds"
        anew(*command, *TINY)
        before = busy_seconds()
        time_python("-c", OWN_TIME, *command, "--out", next(folders))
        work = f"The main process's CPU time over that of all, for {name} on `worlds`"
        ratio(work, reported_seconds(), busy_seconds() - before, 0.1)


def busy_seconds():
    """Of the whole machine, since a host's time is not added to that of any parent."""
    times = psutil.cpu_times()
    return times.user + times.system


def forks():
    command, pairs = (*run(TRIVIAL), "--suite", "worlds"), []
    anew(*command, *TINY)
    for _ in range(3):
        time_python("-c", FORK_LOOP, OPENBLAS_NUM_THREADS="1")
        pairs.append((anew(*command).wall, reported_seconds()))
    work = "A trivial agent on `worlds`, over a bare loop that draws, forks, fits and scores"
    ratio(work, *np.min(pairs, axis=0), 0.75)


def explain():
    command = "explain", "simudice", "--dataset", TAXI, "--episodes", 50
    limit("`explain` on Taxi", min(time_command(*command).wall for _ in range(3)), 2)


def against_old(command, warm_up, old):
    times = []
    for variables in {}, old:
        anew(command, *warm_up, **variables)
        times.append(anew(command, **variables).wall)
    ratio(f"`{command}` with no options, over the earlier release's", *times, 1)


ALONE = {
    each.__name__: each
    for each in (bare, first, c_loop, unvisited, workers, main_share, forks, worlds, explain)
}
AGAINST_OLD = {
    "ope": partial(against_old, "ope", TINY),
    "reproduce": partial(against_old, "reproduce", ("--seeds", 1)),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("targets", nargs="*", help=f"of: {', '.join(ALONE | AGAINST_OLD)}")
    parser.add_argument("--old", type=Path, metavar="CHECKOUT")
    options, targets = parser.parse_args(), dict(ALONE)
    if options.old:
        tree = options.old.resolve()
        if not (tree / "simudice_bench").is_dir():
            parser.error(f"{tree} is not a checkout of simudice-bench")
        old = {"PYTHONPATH": os.pathsep.join(map(str, (tree, tree / "agents")))}
        targets |= {name: partial(target, old) for name, target in AGAINST_OLD.items()}
    if unknown := set(options.targets) - targets.keys():
        parser.error(f"{min(unknown)} is not a target, or needs --old")
    header("Work", "Measured", "Ratio", "Target", "Met")
    with scratch():
        for name in options.targets or targets:
            targets[name]()


if __name__ == "__main__":
    main()
