"""Running agents over the trial grid."""

import os
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain
from typing import Any

from simudice_bench.errors import BenchError, check_integer, check_number
from simudice_bench.harness.cluster import connect, run_on_cluster
from simudice_bench.harness.entrants import Entrant, make_entrants
from simudice_bench.harness.lane import Lane, Report, Trial
from simudice_bench.harness.ledger import Ledger
from simudice_bench.harness.local import count_jobs, run_locally
from simudice_bench.harness.progress import progress_bar
from simudice_bench.harness.protocol import Problem, choose_datasets, choose_sizes, prepare
from simudice_bench.limits import MAX_TIMEOUT, MAX_TRIALS
from simudice_bench.report.pages import write_pages
from simudice_bench.results.folder import Folder
from simudice_bench.results.results import Results
from simudice_bench.results.trials import SEEDS, SIZES, AgentTrials


def benchmark(
    agents: Any = None,
    suite: str | None = None,
    *,
    datasets: Iterable[str] | None = None,
    episodes: Iterable[int] | int | None = None,
    seeds: int = SEEDS,
    jobs: int | None = None,
    out: str | os.PathLike | None = None,
    resume: bool = False,
    timeout: float | None = None,
    scheduler: str | None = None,
    env: Any = None,
) -> Results:
    """Fit and score each agent at every dataset, size and seed.

    `agents` maps names to specs, functions, classes or objects; it may also be a list of them, one
    of them, or None for every built-in tabular agent. `env` scores the datasets in place of their
    stored environment: one for all, or a mapping from dataset ids. With `out`, trials and pages are
    written there. With `jobs=1` and no timeout, an agent given as an object runs in this process.
    """
    entrants = make_entrants(agents)
    names = [entrant.name for entrant in entrants]
    ids, sizes = choose_datasets(suite, datasets), choose_sizes(episodes)
    seeds = check_integer("seeds", seeds, 1)
    most_trials = len(entrants) * len(ids) * len(sizes or SIZES) * seeds
    check_integer("The number of trials", most_trials, 1, MAX_TRIALS)
    n_lanes = min(count_jobs(jobs), most_trials)
    if timeout is not None:
        timeout = check_number("timeout", timeout, 0, MAX_TIMEOUT, open_low=True)
    if resume and out is None:
        raise BenchError("resume=True needs the folder of the earlier run. Give out= too.")
    folder = None if out is None else Folder(out)
    if folder:
        folder.check_ours()
        folder.read_agents(leaving_out=names)  # damage should stop a run before it starts
    if jobs != 1 or timeout or scheduler:
        entrants = [entrant.sendable() for entrant in entrants]

    with ExitStack() as stack:
        client = stack.enter_context(connect(scheduler)) if scheduler else None
        lanes = [stack.enter_context(closing(Lane(timeout))) for _ in range(n_lanes)]
        with ThreadPoolExecutor(len(lanes)) as pool:
            # Workers start while the datasets load. Whatever goes wrong there comes up again below.
            for lane in lanes if entrants[0].shares_worker and not client else ():
                pool.submit(lane.ask, entrants[0], "warm_up")
            problems = _prepare_all(ids, sizes, env)
        ledgers = [Ledger(entrant, lanes[0], problems, seeds) for entrant in entrants]
        if folder:
            folder.claim()
            stack.enter_context(folder.reserve(names))
            for ledger in ledgers:
                stack.enter_context(closing(ledger)).open(folder, lanes[0], resume)
        if client:
            for ledger in ledgers:
                ledger.entrant = _with_files(ledger.entrant, lanes[0])
        trials = chain.from_iterable(ledger.pending() for ledger in ledgers)
        reports = run_on_cluster(trials, client, timeout) if client else run_locally(trials, lanes)
        finished = _collect(stack.enter_context(closing(reports)), ledgers)

    if folder is None:
        return Results(finished)
    return Results(finished, beside=write_pages(folder).agents)


def _prepare_all(ids: list[str], sizes: tuple[int, ...] | None, env: Any) -> list[Problem]:
    envs = env if isinstance(env, Mapping) else dict.fromkeys(ids, env)
    if strays := envs.keys() - set(ids):
        raise BenchError(f"env names {min(strays)!r}, which is not a dataset of this run.")
    with progress_bar("Datasets", len(ids)) as advance:
        problems = []
        for dataset_id in ids:
            problems.append(prepare(dataset_id, sizes, envs.get(dataset_id)))
            advance()
    return problems


def _with_files(entrant: Entrant, lane: Lane) -> Entrant:
    if entrant.spec is None or entrant.is_built_in:
        return entrant
    return replace(entrant, files=lane.ask(entrant, "bundle"))


def _collect(reports: Iterator[tuple[Trial, Report]], ledgers: list[Ledger]) -> list[AgentTrials]:
    """Record each report, and store each agent as soon as its last trial is in."""
    by_name = {ledger.entrant.name: ledger for ledger in ledgers}
    done = {name: ledger.finish() for name, ledger in by_name.items() if not ledger.remaining}
    with progress_bar("Trials", sum(ledger.remaining for ledger in ledgers)) as advance:
        for trial, report in reports:
            ledger = by_name[trial.entrant.name]
            ledger.record(trial, report)
            if not ledger.remaining:
                done[trial.entrant.name] = ledger.finish()
            advance()
    return [done[name] for name in by_name]
