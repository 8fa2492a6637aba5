"""The one way that kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import numba

Kernel = TypeVar("Kernel", bound=Callable)


def compiled(function: Kernel) -> Kernel:
    """Compile `function` with numba on its first call.

    numba's disk cache misses changes in other files. Our kernels use nothing from another file, so
    they are cached; a user's might, so they are not. If Ctrl-C is pressed during a kernel that
    returns a tuple of arrays, or one of its arguments, numba wraps it in a SystemError.
    """
    options = {"nogil": True, "error_model": "numpy"}
    if function.__module__.partition(".")[0] in ("simudice_bench", "simudice_agents"):
        with suppress(RuntimeError):  # Neither the install nor the user's cache can be written.
            return numba.njit(function, cache=True, **options)
    return numba.njit(function, **options)
