"""Settings of the processes that are ours: the command and its workers."""

import atexit
import gc
import os


def spare_old_objects() -> None:
    """Search them rarely, and not at exit. Young garbage is collected as often as ever.

    numba, SciPy and matplotlib import some 400,000 lasting objects, and the full collections that
    this sets off would take a quarter of a short command's time.
    """
    gc.set_threshold(*gc.get_threshold()[:2], 100)
    atexit.register(gc.freeze)


def rest_idle_threads() -> None:
    """Call this before NumPy is imported. Its BLAS threads, and SciPy's, would otherwise spin for a
    tenth of a second whenever they run out of work, on cores that the workers need."""
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")  # the logarithm of the cycles
