"""A function is run in a child process, whose changes die with it."""

import faulthandler
import os
import pickle
import signal
import stat
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

UNSAFE_LIBRARIES = {"jax", "tensorflow", "cupy"}  # their threads and devices do not survive a fork

running_child = 0


class ProcessLost(Exception):
    """A process died, or ran out of time."""

    @classmethod
    def of(cls, status: int, began: float, timeout: float | None) -> "ProcessLost":
        if timeout and time.monotonic() - began >= timeout:
            return cls(f"Timeout: it took more than {timeout:g} s")
        how = f"signal {-status}" if status < 0 else f"exit status {status}"
        return cls(f"Its process died ({how})")


@contextmanager
def time_limit(seconds: float | None) -> Iterator[None]:
    """End this process when the time is up, even in compiled code."""
    if seconds:
        faulthandler.dump_traceback_later(seconds, exit=True, file=0)  # which is the null device
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()


def can_fork() -> bool:
    if not hasattr(os, "fork") or os.environ.get("SIMUDICE_BENCH_FORK") == "0":
        return False
    if (torch := sys.modules.get("torch")) and (
        torch.cuda.is_initialized() or torch.backends.mps.is_built() or torch.get_num_threads() > 1
    ):
        return False
    # A host has two threads of its own. A child would lack any that the method has started.
    return UNSAFE_LIBRARIES.isdisjoint(sys.modules) and threading.active_count() <= 2


def in_child(function: Callable[[], Any], timeout: float | None) -> Any:
    global running_child
    positions, began = _read_positions(), time.monotonic()
    # A file, since a pipe stays open for as long as any process that the function starts.
    with tempfile.TemporaryFile() as result:
        if (running_child := os.fork()) == 0:
            try:
                os.setpgid(0, 0)
                result.write(pickle.dumps(function(), pickle.HIGHEST_PROTOCOL))
                result.flush()
            finally:
                os._exit(0)
        status = os.waitstatus_to_exitcode(os.waitpid(running_child, 0)[1])
        kill_group(running_child)
        running_child = 0
        for descriptor, position in positions.items():
            os.lseek(descriptor, position, os.SEEK_SET)
        if status or not result.tell():
            raise ProcessLost.of(status, began, timeout)
        result.seek(0)
        return pickle.load(result)


def kill_group(leader: int) -> None:
    """Stop a process and whatever it started."""
    with suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(leader, signal.SIGKILL)
        else:
            os.kill(leader, signal.SIGTERM)


def _read_positions() -> dict[int, int]:
    """A child shares its parent's position in each file that is open for reading."""
    import fcntl  # Windows lacks it

    positions = {}
    for descriptor in map(int, os.listdir("/dev/fd")):  # noqa: PTH208
        with suppress(OSError):
            is_read_only = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY
            if is_read_only and stat.S_ISREG(os.fstat(descriptor).st_mode):
                positions[descriptor] = os.lseek(descriptor, 0, os.SEEK_CUR)
    return positions
