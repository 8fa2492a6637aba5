"""Python's garbage collector, in the processes that are ours: the command and its workers."""

import atexit
import gc


def spare_old_objects() -> None:
    """Search them rarely, and not at exit. Young garbage is collected as often as ever.

    numba, SciPy and matplotlib import some 400,000 lasting objects, and the full collections that
    this sets off would take a quarter of a short command's time.
    """
    gc.set_threshold(*gc.get_threshold()[:2], 100)
    atexit.register(gc.freeze)
