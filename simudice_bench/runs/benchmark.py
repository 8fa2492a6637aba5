"""Running agents or estimators over a suite, and writing the pages."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from simudice_bench.data.suites import STANDARD_IDS
from simudice_bench.harness.engine import Options, run_trials
from simudice_bench.harness.grids import Selection
from simudice_bench.harness.methods import make_methods
from simudice_bench.harness.track import Grid
from simudice_bench.report.results import Results, prepare_results, results_of_run
from simudice_bench.results.results import Names
from simudice_bench.tracks.agents import AGENTS
from simudice_bench.tracks.estimators import CHECKPOINTS, ESTIMATES, TRAINED, TRAINING


def benchmark(
    agents: Any = None,
    suite: Names = None,
    *,
    datasets: Any = None,
    episodes: Iterable[int] | int | None = None,
    seeds: int | None = None,
    fresh: bool = False,
    jobs: int | None = None,
    out: str | os.PathLike | None = None,
    resume: bool = False,
    timeout: float | None = None,
    scheduler: str | None = None,
    env: Any = None,
) -> Results:
    """Fit and score each agent at every dataset, size and seed; by default, of the `paper` suite.

    `agents` maps names to specs, functions, classes or objects; it may also be a list of them, one
    of them, or None for every built-in tabular agent. `datasets` are ids or `Dataset` objects.
    `env` scores them in place of their own environment: one for all, or a mapping from datasets.
    With `fresh`, each seed collects a frozen dataset's episodes anew. With `out`, trials and pages
    are written there. With `jobs=1` and no timeout, an agent given as an object runs in this
    process.
    """
    methods = make_methods(agents, AGENTS)
    suite = "paper" if suite is None and datasets is None else suite
    selection = Selection.of(suite, datasets, episodes, seeds, env, fresh)
    selection.check_size(AGENTS, len(methods))
    options = Options(jobs, out, resume, timeout, scheduler)
    meanwhile = partial(prepare_results, AGENTS.schema, options.folder)
    trials = run_trials(AGENTS, methods, lambda: selection.open(AGENTS), options, meanwhile)
    return results_of_run(trials, options.folder)


def benchmark_ope(
    estimators: Any = None,
    suite: Names = None,
    *,
    datasets: Any = None,
    episodes: Iterable[int] | int | None = None,
    seeds: int | None = None,
    fresh: bool = False,
    jobs: int | None = None,
    out: str | os.PathLike | None = None,
    resume: bool = False,
    timeout: float | None = None,
    scheduler: str | None = None,
    env: Any = None,
) -> Results:
    """Score estimators against exact values and ratios, by default on every frozen dataset.

    `estimators` are specs or callables of (data, policy, gamma), given as `benchmark`'s agents are.
    """
    methods = make_methods(estimators, ESTIMATES)
    datasets = STANDARD_IDS if suite is None and datasets is None else datasets
    selection = Selection.of(suite, datasets, episodes, seeds, env, fresh)
    selection.check_size(ESTIMATES, len(methods))
    options, grids = Options(jobs, out, resume, timeout, scheduler), list[Grid]()

    def open_grids() -> list[Grid]:
        grids.extend(selection.open(ESTIMATES))
        return grids

    meanwhile = partial(prepare_results, ESTIMATES.schema, options.folder)
    trials = run_trials(ESTIMATES, methods, open_grids, options, meanwhile)
    # The page traces the minimax solver's training, on frozen data.
    largest = [replace(g, sizes=g.sizes[-1:], seeds=1) for g in grids if g.dataset.environment]
    if largest and out is not None and any(method.name == TRAINED for method in methods):
        run_trials(TRAINING, make_methods(CHECKPOINTS, TRAINING), lambda: largest, options)
    return results_of_run(trials, options.folder)
