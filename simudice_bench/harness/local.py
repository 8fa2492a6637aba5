"""Running trials on this machine's cores."""

import queue
import threading
from collections.abc import Generator, Iterable

import joblib

from simudice_bench.errors import check_integer
from simudice_bench.harness.lane import Lane, Report, Trial
from simudice_bench.limits import MAX_JOBS


def count_jobs(jobs: int | None) -> int:
    """`jobs`, or else the cores that this process may use."""
    return joblib.cpu_count() if jobs is None else check_integer("jobs", jobs, 1, MAX_JOBS)


def run_locally(trials: Iterable[Trial], lanes: list[Lane]) -> Generator[tuple[Trial, Report]]:
    """Each trial with its report, in the order that they finish."""
    if len(lanes) == 1:
        yield from ((trial, lanes[0].run(trial)) for trial in trials)
        return
    pending, taking, stopping = iter(trials), threading.Lock(), threading.Event()
    finished: queue.SimpleQueue = queue.SimpleQueue()

    def work(lane: Lane) -> None:
        try:
            while not stopping.is_set():
                with taking:
                    trial = next(pending, None)
                if trial is None:
                    break
                finished.put((trial, lane.run(trial)))
        except BaseException as error:
            finished.put(error)
        finished.put(None)

    threads = [threading.Thread(target=work, args=(lane,), daemon=True) for lane in lanes]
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
        for thread, lane in zip(threads, lanes, strict=True):
            while thread.is_alive():
                lane.interrupt()
                thread.join(0.05)
