"""Running trials on this machine's cores."""

import queue
import threading
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator
from itertools import chain

import joblib

from simudice_bench.errors import check_integer
from simudice_bench.harness.runner import Report, Runner
from simudice_bench.harness.track import Trial
from simudice_bench.limits import MAX_JOBS

BATCHES_A_JOB = 8  # at least, so that no worker waits long for the last


def count_jobs(jobs: int | None) -> int:
    """`jobs`, or else the cores that this process may use."""
    return joblib.cpu_count() if jobs is None else check_integer("jobs", jobs, 1, MAX_JOBS)


def batches(trials: list[Trial], jobs: int) -> Iterator[list[Trial]]:
    """The trials of one draw go together, so that it is made once."""
    draws = defaultdict(list)
    for trial in trials:
        draws[id(trial.source), trial.key.seed].append(trial)
    most = max(1, len(trials) // (BATCHES_A_JOB * jobs))
    for batch in draws.values():
        batch.sort(key=lambda trial: trial.key.episodes)
        yield from (batch[first : first + most] for first in range(0, len(batch), most))


def run_locally(
    work: Iterable[list[Trial]], runners: list[Runner]
) -> Generator[tuple[Trial, Report]]:
    """Each trial with its report, in the order that they finish."""
    if len(runners) == 1:
        yield from chain.from_iterable(map(runners[0].run_batch, work))
        return
    pending, taking, stopping = iter(work), threading.Lock(), threading.Event()
    finished: queue.SimpleQueue = queue.SimpleQueue()

    def take() -> list[Trial] | None:
        with taking:
            return next(pending, None)

    def serve(runner: Runner) -> None:
        try:
            for done in chain.from_iterable(map(runner.run_batch, iter(take, None))):
                if stopping.is_set():
                    break
                finished.put(done)
        except BaseException as error:
            finished.put(error)
        finished.put(None)

    threads = [threading.Thread(target=serve, args=(runner,), daemon=True) for runner in runners]
    for thread in threads:
        thread.start()
    try:
        for _ in threads:
            for item in iter(finished.get, None):
                if isinstance(item, BaseException):
                    raise item
                yield item
    finally:
        stopping.set()
        for thread, runner in zip(threads, runners, strict=True):
            while thread.is_alive():
                runner.interrupt()
                thread.join(0.05)
