"""The one way that kernels are compiled."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys

Kernel = TypeVar("Kernel", bound=Callable)

NEWEST_TRIED = 0, 68  # `_QuickCache` reaches into numba, so a newer one loads in its own way


def compiled(function: Kernel) -> Kernel:
    """Compile `function` with numba on first call.

    numba's disk cache misses changes in other files. Our kernels use nothing from another file, so
    they are cached; a user's might, so they are not.
    """
    kernel = numba.njit(function, nogil=True, error_model="numpy")
    if type(kernel) is CPUDispatcher:  # NUMBA_DISABLE_JIT leaves it a function
        kernel.__class__ = _Interruptible
    if function.__module__.partition(".")[0] in ("simudice_bench", "simudice_agents"):
        with suppress(RuntimeError):  # neither the install nor the user's cache folder is writable
            is_tried = numba.version_info.short <= NEWEST_TRIED
            kernel._cache = (_QuickCache if is_tried else FunctionCache)(function)
    return kernel


class _Interruptible(CPUDispatcher):
    """Ctrl-C takes effect while a kernel hands its arrays back, and numba then wraps it in
    SystemErrors, which would pass for a failure of whatever method was running."""

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        try:
            return CPUDispatcher.__call__(self, *arguments, **keywords)
        except SystemError as wrapped:
            error: BaseException = wrapped
            while isinstance(error, SystemError) and error.__cause__:
                error = error.__cause__
            raise error from None


class _QuickCache(FunctionCache):
    """Loads machine code without first setting up the compiler, which takes every process a
    quarter of a second. Compiling sets it up anyway."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        with _ctrl_c_held_back():
            rtsys.initialize(context)
            with self._guard_against_spurious_io_errors():
                return self._load_overload(signature, context)


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """LLVM calls back into Python, where a KeyboardInterrupt is lost or crashes the process."""
    handler, presses = signal.getsignal(signal.SIGINT), []
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, lambda *press: presses.append(press))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        for press in presses:
            handler(*press)
