"""Settings of the processes that are ours: the command and its workers."""

import atexit
import gc
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

_THREAD_COUNTS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)


def spare_old_objects() -> None:
    """Make full garbage collections rare, and skip the one at exit.

    numba, SciPy and matplotlib import some 400,000 lasting objects, and the full collections that
    this sets off would take a quarter of a short command's time.
    """
    gc.set_threshold(*gc.get_threshold()[:2], 100)
    atexit.register(gc.freeze)


def rest_idle_threads() -> None:
    """Call this before NumPy is imported. Its BLAS threads, and SciPy's, would otherwise spin for a
    tenth of a second whenever they run out of work, on cores that the workers need."""
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")  # the logarithm of the cycles


def worker_environment() -> dict[str, str]:
    """Return the variables that a process which runs trials gets, unless the user has set them."""
    defaults = {
        # The trials fill the cores, and results must not depend on the number of jobs.
        **dict.fromkeys(_THREAD_COUNTS, "1"),
        "PYTHONHASHSEED": "0",
        # glibc would hand each trial's arrays back to the system, and then fault them in again.
        "MALLOC_TOP_PAD_": str(2**26),
        # loky would take a large dataset for a leak, and replace the worker that holds it.
        "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",
        # With these, neither a parallel kernel nor asking for a GPU makes a fork unsafe.
        "NUMBA_THREADING_LAYER": "forksafe",
        "PYTORCH_NVML_BASED_CUDA_CHECK": "1",
    }
    return {name: os.environ.get(name, value) for name, value in defaults.items()}


@contextmanager
def children_without_ctrl_c() -> Iterator[None]:
    """Keep Ctrl-C from the processes that start in this block, even while they import."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # or starting it would lift the mask
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def become_worker(lifeline: Any) -> None:
    """Leave Ctrl-C to the parent, and end as soon as it closes its end of `lifeline` or dies."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    spare_old_objects()
    threading.Thread(target=watch, daemon=True).start()
