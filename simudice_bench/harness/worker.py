"""A `Caller` in a process of its own, so that a crash or a hang costs one trial.

Plain pipes, not a process pool: a pool cannot say which task killed a worker or stop just one, it
imports the user's script again, and Dask's workers may not start one.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO, Any

from simudice_bench.errors import BenchError
from simudice_bench.harness.caller import Caller, NeedsNewProcess
from simudice_bench.harness.watch import Watch
from simudice_bench.process import spare_old_objects

_START = (
    "import sys; sys.path[:] = sys.argv[1:]; import simudice_bench.harness.worker as w; w.serve()"
)
# One thread each: the trials fill the cores, and results must not depend on the number of jobs.
_DEFAULTS = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# glibc would hand each trial's arrays back to the system, and then fault their pages in again.
_DEFAULTS["MALLOC_TOP_PAD_"] = str(2**26)


class WorkerLost(Exception):
    """The worker died or ran out of time. The message says which."""


class Worker:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-u", "-c", _START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**_DEFAULTS, "PYTHONHASHSEED": "0", **os.environ},
            # Ctrl-C reaches only the parent, which then stops the worker: on POSIX, and on Windows.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def ask(self, request: str, *arguments: Any, timeout: float | None = None) -> Any:
        """Call the function of this name of the worker's `Caller`."""
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            self.kill()

        timer = threading.Timer(timeout, expire) if timeout else None
        try:
            if timer:
                timer.start()
            _send(requests, pickle.dumps((request, arguments), pickle.HIGHEST_PROTOCOL))
            reply = pickle.load(replies)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            reply = WorkerLost(self._cause_of_death())
        finally:
            if timer:
                timer.cancel()
                timer.join()
        if expired.is_set():
            raise WorkerLost(f"Timeout: it took more than {timeout:g} s")
        if isinstance(reply, Exception):
            raise reply
        return reply

    def kill(self) -> None:
        """Stop the worker and whatever it started. Safe from any thread."""
        with suppress(OSError):
            if hasattr(os, "killpg"):
                os.killpg(self._process.pid, signal.SIGKILL)
            else:
                self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.wait()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()

    def _cause_of_death(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout=5)
        status = self._process.returncode or 0
        how = f"signal {-status}" if status < 0 else f"exit status {status}"
        return f"Its worker process died ({how})"


def serve() -> None:
    """The worker's side: answer calls until the parent goes away."""
    spare_old_objects()
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What the method prints or reads must not touch the two pipes.
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(2, 1)
    if hasattr(os, "register_at_fork"):  # a child holding the pipe would hide this worker's death
        os.register_at_fork(after_in_child=lambda: os.dup2(nothing, replies.fileno()))
    inbox: queue.SimpleQueue = queue.SimpleQueue()
    threading.Thread(target=_receive, args=(requests, inbox), daemon=True).start()
    caller = Caller(Watch())
    with suppress(BrokenPipeError):
        while True:
            request, arguments = pickle.loads(inbox.get())
            try:
                reply = getattr(caller, request)(*arguments)
            except (BenchError, NeedsNewProcess) as error:
                reply = error
            _send(replies, reply)
    os._exit(0)  # without waiting for any thread that the method left running


def _receive(requests: IO[bytes], inbox: queue.SimpleQueue) -> None:
    """Runs beside the method. On every system the pipe closes when the parent dies, and a worker
    in a long call must then not live on."""
    with suppress(OSError, EOFError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(requests))
    os._exit(0)


def _send(pipe: IO[bytes], message: Any) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()
