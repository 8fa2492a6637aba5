"""The one way that kernels are compiled."""

from collections.abc import Callable
from typing import TypeVar

import numba

Kernel = TypeVar("Kernel", bound=Callable)


def compiled(function: Kernel) -> Kernel:
    """Compile `function` with numba on first call.

    numba's disk cache misses changes in other files. Our kernels use nothing from another file, so
    they are cached; a user's might, so they are not.
    """
    ours = function.__module__.partition(".")[0] in ("simudice_bench", "simudice_agents")
    try:
        return numba.njit(function, cache=ours, nogil=True, error_model="numpy")
    except RuntimeError:  # neither the install nor the user's cache folder is writable
        return numba.njit(function, nogil=True, error_model="numpy")
