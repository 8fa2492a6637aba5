"""Running trials on a Dask cluster, whose workers need this package but no data or agent file."""

import pickle
import queue
import uuid
from collections.abc import Generator, Iterable
from itertools import islice
from typing import Any

from simudice_bench.errors import BenchError
from simudice_bench.harness.lane import Lane, Report, Trial
from simudice_bench.results.trials import library_versions

CONNECT_SECONDS = 10
IN_FLIGHT = 2_000  # trials that the scheduler holds at a time

_idle_lanes: queue.SimpleQueue = queue.SimpleQueue()  # in each of the cluster's workers


def connect(address: str) -> Any:
    try:
        from distributed import Client
        from distributed.comm.addressing import resolve_address
    except ImportError:
        raise BenchError(
            "A scheduler needs the `dask` extra: in the checkout, pip install '.[dask]'."
        ) from None
    try:
        resolve_address(address)  # a client that is given a malformed one hangs on closing
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BenchError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler` "
            "and give the address that it prints."
        ) from None


def run_on_cluster(
    trials: Iterable[Trial], client: Any, timeout: float | None
) -> Generator[tuple[Trial, Report]]:
    """Each trial with its report, in the order that they finish."""
    from distributed import as_completed

    shared: dict[int, Any] = {}
    submitted: dict[Any, Trial] = {}
    versions = library_versions()

    def share(value: Any) -> Any:
        # As a task, not scattered: the scheduler can then make it again if its worker dies.
        if id(value) not in shared:
            key = f"input-{uuid.uuid4().hex}"
            shared[id(value)] = client.submit(pickle.loads, pickle.dumps(value), key=key)
        return shared[id(value)]

    def submit(trial: Trial) -> Any:
        inputs = share(trial.entrant), share(trial.problem), trial.episodes, trial.seed
        future = client.submit(_run_trial, *inputs, timeout, versions, pure=False)
        submitted[future] = trial
        return future

    pending = iter(trials)
    try:
        running = as_completed([submit(t) for t in islice(pending, IN_FLIGHT)], loop=client.loop)
        for batch in running.batches():
            reports = client.gather(batch)
            yield from zip(map(submitted.pop, batch), reports, strict=True)
            running.update([submit(trial) for trial in islice(pending, len(batch))])
        client.run(_close_idle_lanes, on_error="ignore")
    except BenchError:
        raise
    except Exception as error:
        raise BenchError(
            f"The cluster failed ({type(error).__name__}: {error}). Check that its workers have "
            "simudice-bench installed, then run again with --resume."
        ) from error


def _run_trial(
    entrant: Any, problem: Any, episodes: int, seed: int, timeout: float | None, versions: dict
) -> Report:
    here = library_versions()
    for name in ("simudice-bench", "numpy"):  # these two decide what a seed draws
        if here[name] != versions[name]:
            raise BenchError(
                f"A cluster worker has {name} {here[name]}, but this machine has {versions[name]}. "
                "Install the same version on both."
            )
    try:
        lane = _idle_lanes.get_nowait()
    except queue.Empty:
        lane = Lane()
    lane.timeout = timeout
    try:
        return lane.run(Trial(entrant, problem, episodes, seed))
    finally:
        _idle_lanes.put(lane)


def _close_idle_lanes() -> None:
    while not _idle_lanes.empty():
        _idle_lanes.get_nowait().close()
