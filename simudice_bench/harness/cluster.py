"""Running trials on a Dask cluster, whose workers need this package but no data or code."""

import pickle
import queue
import uuid
from collections.abc import Generator, Iterable
from itertools import islice
from typing import Any

from simudice_bench.errors import BenchError, missing_extra
from simudice_bench.harness.runner import Report, Runner
from simudice_bench.harness.track import Track, Trial
from simudice_bench.results.trials import library_versions

CONNECT_SECONDS = 10
IN_FLIGHT = 1_000  # batches that the scheduler holds at a time

_idle_runners: queue.SimpleQueue = queue.SimpleQueue()  # in each of the cluster's workers


def connect(address: str) -> Any:
    try:
        from distributed import Client
        from distributed.comm.addressing import resolve_address
    except ImportError as error:
        raise missing_extra("A scheduler", "dask", error) from error
    try:
        resolve_address(address)  # a client that is given a malformed one hangs on closing
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BenchError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler` "
            "and give the address that it prints."
        ) from None


def run_on_cluster(
    batches: Iterable[list[Trial]],
    client: Any,
    track: Track,
    timeout: float | None,
    *,
    new_workers: bool = False,
) -> Generator[tuple[Trial, Report]]:
    """Each trial with its report, in the order that they finish."""
    from distributed import as_completed

    shared: dict[int, Any] = {}
    submitted: dict[Any, list[Trial]] = {}
    versions = library_versions()

    def share(value: Any) -> Any:
        # As a task, not scattered: the scheduler can then make it again if its worker dies.
        if id(value) not in shared:
            key = f"input-{uuid.uuid4().hex}"
            shared[id(value)] = client.submit(pickle.loads, pickle.dumps(value), key=key)
        return shared[id(value)]

    def submit(batch: list[Trial]) -> Any:
        keys = pickle.dumps([trial.key for trial in batch])  # Dask would look inside tuples
        parts = [share(part) for trial in batch for part in trial[:2]]
        options = share(track), timeout, new_workers, versions
        future = client.submit(_run_batch, *options, keys, *parts, pure=False)
        submitted[future] = batch
        return future

    pending = iter(batches)
    try:
        running = as_completed([submit(t) for t in islice(pending, IN_FLIGHT)], loop=client.loop)
        for done in running.batches():
            for future, reports in zip(done, client.gather(done), strict=True):
                yield from zip(submitted.pop(future), reports, strict=True)
            running.update([submit(batch) for batch in islice(pending, len(done))])
        client.run(_close_idle_runners, on_error="ignore")
    except BenchError:
        raise
    except Exception as error:
        raise BenchError(
            f"The cluster failed ({type(error).__name__}: {error}). Check that its workers have "
            "simudice-bench installed, then run again with --resume."
        ) from error


def _run_batch(
    track: Track, timeout: float | None, new_workers: bool, versions: dict, keys: bytes, *parts: Any
) -> list[Report]:
    here = library_versions()
    for name in ("simudice-bench", "numpy"):  # these two decide what a seed draws
        if here[name] != versions[name]:
            raise BenchError(
                f"A cluster worker has {name} {here[name]}, but this machine has {versions[name]}. "
                "Install the same version on both."
            )
    try:
        runner = _idle_runners.get_nowait()
    except queue.Empty:
        runner = Runner(track)
    if new_workers or runner.track is not track:
        runner.close()
        runner = Runner(track)
    runner.timeout = timeout
    try:
        trials = list(map(Trial, parts[::2], parts[1::2], pickle.loads(keys)))
        return [report for _, report in runner.run_batch(trials)]
    finally:
        _idle_runners.put(runner)


def _close_idle_runners() -> None:
    while not _idle_runners.empty():
        _idle_runners.get_nowait().close()
