"""Running methods over grids of trials. `run`, `ope`, `tune` and `reproduce` all come here."""

import os
import threading
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any

from simudice_bench.errors import BenchError, check_number
from simudice_bench.harness.cluster import connect, run_on_cluster
from simudice_bench.harness.local import batches, count_jobs, run_locally
from simudice_bench.harness.method_run import MethodRun
from simudice_bench.harness.methods import Method
from simudice_bench.harness.runner import MAX_WORKERS, Report, Runner
from simudice_bench.harness.track import Grid, Track, Trial
from simudice_bench.limits import MAX_TIMEOUT
from simudice_bench.progress import progress_bar, spinner
from simudice_bench.results.folder import Folder
from simudice_bench.results.trials import MethodTrials

CLUSTER_JOBS = 64  # assumed, since a cluster may grow

Grids = list[Grid] | Mapping[str, list[Grid]]  # for every method, or by its name


@dataclass(frozen=True)
class Options:
    """How trials are run. None of it changes a result."""

    jobs: int | None = None
    out: str | os.PathLike | None = None
    resume: bool = False
    timeout: float | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        count_jobs(self.jobs)
        if self.timeout is not None:
            check_number("timeout", self.timeout, 0, MAX_TIMEOUT, open_low=True)
        if self.resume and self.out is None:
            raise BenchError("resume=True needs the folder of the earlier run. Give out= too.")

    @property
    def folder(self) -> Folder | None:
        return None if self.out is None else Folder(self.out)


def run_trials(
    track: Track,
    methods: list[Method],
    open_grids: Callable[[], Grids],
    options: Options,
    meanwhile: Callable[[], None] | None = None,
) -> list[MethodTrials]:
    """Each method's trials of this run, which are also added to the folder if there is one.

    `meanwhile` is work that need not wait for the trials. It is done once they are under way.
    """
    if folder := options.folder:
        folder.check_ours()
        folder.read_all(track.schema)  # damage should stop a run before it starts
    in_process = options.jobs == 1 and not (options.timeout or options.scheduler)
    methods = [method.sendable(in_process=in_process) for method in methods]
    with ExitStack() as stack:
        pool = _Pool(track, options, stack)
        with pool.starting(methods):
            grids = open_grids()
        runs, first = [], pool.runners[0]
        with progress_bar("Loading", len(methods)) as advance:
            for method in methods:
                first.load(method, warm_up=True)
                own = grids[method.name] if isinstance(grids, Mapping) else grids
                runs.append(MethodRun(method, own, first, pool.run_anew, pool.is_parallel))
                advance()
        if folder:
            folder.claim()
            stack.enter_context(folder.reserve(track.schema, [each.name for each in methods]))
            with spinner("Checking the stored trials"):
                for run in runs:
                    stack.enter_context(closing(run)).open(folder, options.resume)
        return _finish_all(runs, pool, meanwhile)


def _finish_all(
    runs: list[MethodRun], pool: "_Pool", meanwhile: Callable[[], None] | None
) -> list[MethodTrials]:
    """A few groups of methods at a time, which share each draw."""
    pending = {run: run.pending() for run in runs}
    by_token = {run.method.token: run for run in runs}
    groups = list(dict.fromkeys(run.method.group for run in runs))
    done: dict[MethodRun, MethodTrials] = {}
    with progress_bar("Trials", sum(map(len, pending.values()))) as advance:
        for first in range(0, len(groups), MAX_WORKERS):
            together = [
                run for run in runs if run.method.group in groups[first : first + MAX_WORKERS]
            ]
            with closing(
                pool.run([trial for run in together for trial in pending[run]])
            ) as reports:
                for trial, report in reports:
                    by_token[trial.method.token].record(trial, report)
                    advance()
                    if meanwhile:
                        meanwhile()
                        meanwhile = None
            done |= {run: run.finish() for run in together}
    return [done[run] for run in runs]


class _Pool:
    """This machine's cores, or a cluster."""

    def __init__(self, track: Track, options: Options, stack: ExitStack) -> None:
        self._track, self._timeout = track, options.timeout
        self._client = (
            stack.enter_context(connect(options.scheduler)) if options.scheduler else None
        )
        jobs = 1 if self._client else count_jobs(options.jobs)
        self.runners = [
            stack.enter_context(closing(Runner(track, self._timeout))) for _ in range(jobs)
        ]
        self._unused = Runner(track, self._timeout)  # for the next `run_anew`
        stack.callback(lambda: self._unused.close())
        self.is_parallel = jobs > 1 or self._client is not None
        self._shipped: dict[Method, Method] = {}

    @contextmanager
    def starting(self, methods: list[Method]) -> Iterator[None]:
        """Workers start during the block. Whatever goes wrong there comes up again on loading.

        Only the first one compiles, and the others find its kernels on disk.
        """
        early = [m for m in methods if m.group == methods[0].group and m.target is None]
        ended = threading.Event()

        def start(runner: Runner) -> None:
            is_first = runner is self.runners[0]
            for method in early if is_first else early[:1]:
                runner.load(method, warm_up=is_first)
                if ended.is_set():
                    break

        if early and not (early[0].is_ours or self._client):  # it will be checked for leaks
            self._unused.start(early[0])
        with ThreadPoolExecutor(len(self.runners)) as starters:
            for runner in self.runners:
                starters.submit(start, runner)
            try:
                yield
            finally:
                ended.set()
                with spinner("Starting the workers"):
                    starters.shutdown()

    def run(self, trials: list[Trial]) -> Generator[tuple[Trial, Report]]:
        """Each trial with its report, in the order that they finish."""
        if self._client:
            return self._on_cluster(batches(trials, CLUSTER_JOBS))
        return run_locally(batches(trials, len(self.runners)), self.runners)

    def run_anew(self, trials: list[Trial]) -> list[Report]:
        """In order, in a worker that has run nothing else."""
        if self._client:
            return [report for _, report in self._on_cluster([trials], new_workers=True)]
        method = trials[0].method
        method = replace(method, target=None) if method.pickled else method
        runner, self._unused = self._unused, Runner(self._track, self._timeout)
        with closing(runner):
            return [runner.run(trial._replace(method=method)) for trial in trials]

    def _on_cluster(self, work: Any, **options: bool) -> Generator[tuple[Trial, Report]]:
        sent = ([each._replace(method=self._with_code(each.method)) for each in b] for b in work)
        return run_on_cluster(sent, self._client, self._track, self._timeout, **options)

    def _with_code(self, method: Method) -> Method:
        if method.spec and not method.is_ours and method not in self._shipped:
            files = self.runners[0].ask(method, "pack", method.token)
            self._shipped[method] = replace(method, files=files)
        return self._shipped.get(method, method)
