"""The one way that kernels are compiled."""

from collections.abc import Callable
from typing import TypeVar

import numba

Kernel = TypeVar("Kernel", bound=Callable)


def compiled(function: Kernel) -> Kernel:
    """Compile `function` with numba on first call, and cache it on disk.

    A kernel may call only kernels of its own file: numba's cache misses changes in others.
    """
    try:
        return numba.njit(function, cache=True, nogil=True, error_model="numpy")
    except RuntimeError:  # neither the install nor the user's cache folder is writable
        return numba.njit(function, nogil=True, error_model="numpy")
