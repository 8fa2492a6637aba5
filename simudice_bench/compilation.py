"""The one way that kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Kernel = TypeVar("Kernel", bound=Callable)

NEWEST_TRIED = 0, 68  # `_QuickCache` reaches into numba, so a newer one loads in its own way


def compiled(function: Kernel) -> Kernel:
    """Compile `function` with numba on first call.

    numba's disk cache misses changes in other files. Our kernels use nothing from another file, so
    they are cached; a user's might, so they are not.
    """
    kernel = numba.njit(function, nogil=True, error_model="numpy")
    if function.__module__.partition(".")[0] in ("simudice_bench", "simudice_agents"):
        with suppress(RuntimeError):  # neither the install nor the user's cache folder is writable
            is_tried = numba.version_info.short <= NEWEST_TRIED
            kernel._cache = (_QuickCache if is_tried else FunctionCache)(function)
    return kernel


class _QuickCache(FunctionCache):
    """Loads machine code without first setting up the compiler, which takes every process a
    quarter of a second. Compiling sets it up anyway."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)
