"""The speed targets, each measured within one run. They need two idle cores, and gcc.

    python benchmarks/speed/targets.py [--old CHECKOUT] [TARGET]...

CHECKOUT is a tree of release 0.1.0. Without it, the targets that compare with it are left out.
"""

import argparse
import itertools
import os
import pickle
import time
from functools import partial
from pathlib import Path

import numpy as np
import ope_speed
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
TINY = "--episodes", 5, "--seeds", 1  # enough to compile the kernels and fill the Minari store
# Runs under either release. The first, short estimate loads the kernels.
MINIMAX = """
import pickle, time, simudice_bench as sb
episodes, policy = pickle.load(open("tangle.pickle", "rb"))
episodes = [sb.Episode(*each) for each in episodes]
sb.ope.dualdice_minimax(sb.Dataset.from_episodes(episodes[:1], *policy.shape), policy)
data, began = sb.Dataset.from_episodes(episodes, *policy.shape), time.perf_counter()
sb.ope.dualdice_minimax(data, policy)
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
    """The time of the plainest loop over the same grid of trials, and the part of it in `fit`."""
    agents, fitting = list(map(sb.make_agent, THESIS)), 0.0
    datasets = {each: sb.load_dataset(each) for each in sb.SUITES["paper"]}
    tasks = {each: sb.make_task(data) for each, data in datasets.items()}
    start = time.perf_counter()
    for dataset_id, data in datasets.items():
        sizes, seeds = standard_grid(dataset_id)
        for size, seed in itertools.product(sizes, range(seeds)):
            sample = data.sample(size, seed)
            for agent in agents:
                rng, began = np.random.default_rng(seed), time.perf_counter()
                policy = agent.fit(sample, rng)
                fitting += time.perf_counter() - began
                sb.evaluate(policy, tasks[dataset_id])
    return time.perf_counter() - start, fitting


def bare():
    anew(*run(*THESIS), *TINY)
    whole, loop, fits = np.min([(anew(*run(*THESIS)).wall, *bare_loop()) for _ in range(4)], axis=0)
    work = "`run` of the thesis's three agents, over"
    ratio(f"{work} a bare loop that samples, fits and scores", whole, loop, 1.5)
    ratio(f"{work} that loop's time in `fit` alone", whole, fits, 1.5)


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
    limit("A trivial agent on `worlds`", anew(*run(TRIVIAL), "--suite", "worlds").wall, 10)
    limit("Ten tabular agents on `worlds`", anew(*run(*TEN), "--suite", "worlds").wall, 120)


def explain():
    command = "explain", "simudice", "--dataset", TAXI, "--episodes", 50
    limit("`explain` on Taxi", min(time_command(*command).wall for _ in range(3)), 2)


def trivial(old):
    pairs = [(anew(*run(TRIVIAL)), anew(*run(TRIVIAL), **old)) for _ in range(4)]
    for clock, name in ("wall", "wall time"), ("cpu", "CPU time"):
        times = (min(getattr(pair[side], clock) for pair in pairs) for side in range(2))
        ratio(f"A trivial agent's `run` on `paper`, over 0.1.0's: {name}", *times, 1)


def minimax(old):
    data, policy, _ = ope_speed.tangle()
    episodes = list(map(tuple, data.episodes()))
    Path("tangle.pickle").write_bytes(pickle.dumps((episodes, policy)))

    def seconds(variables):
        time_python("-c", MINIMAX, **variables)
        return float(Path("seconds.txt").read_text())

    ratio("Minimax DualDICE on 10,000 states, over 0.1.0's", *map(seconds, ({}, old)), 1 / 5)


def against_old(command, warm_up, old):
    times = []
    for variables in {}, old:
        anew(command, *warm_up, **variables)
        times.append(anew(command, **variables).wall)
    ratio(f"`{command}` with no options, over 0.1.0's", *times, 1 / 3)


ALONE = {each.__name__: each for each in (bare, first, c_loop, unvisited, workers, worlds, explain)}
AGAINST_OLD = {
    "trivial": trivial,
    "minimax": minimax,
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
