"""Calling a method in this process, where a debugger reaches it."""

import logging
from contextlib import suppress
from dataclasses import replace
from typing import Any

from simudice_bench.harness.caller import Caller
from simudice_bench.harness.generators import generators_kept
from simudice_bench.harness.methods import Method
from simudice_bench.harness.pickling import MethodPickler
from simudice_bench.harness.worker import Worker

log = logging.getLogger("simudice_bench")


class InProcess:
    """Stands in for a `Worker`.

    A function or a class cannot be copied in place, so what it captures lives on from trial to
    trial. Once that changes, it is still called here, but the answer that counts comes from an
    untouched copy in a worker. The results are then those of any other number of jobs.
    """

    def __init__(self, method: Method) -> None:
        self._method, self._caller = method, Caller(None)
        self._pickler = MethodPickler(method.target)
        self._worker: Worker | None = None
        self._latest: dict[str, tuple] = {}  # the arguments of each request

    def ask(self, request: str, *arguments: Any, timeout: float | None = None) -> Any:
        self._latest[request] = arguments
        with generators_kept():
            reply = getattr(self._caller, request)(*arguments)
        if request == "answer" and not self._worker and self._has_changed():
            log.warning(
                "%s changes a class, a global or a value that it captured, so an untouched copy "
                "is scored. Yours now holds what these trials left in it: define it again before "
                "you alter or reuse it.",
                self._method.name,
            )
            self._worker = Worker()
            self._worker.ask(
                "load", self._latest["load"][0], replace(self._method, target=None), False
            )
            self._worker.ask("use", *self._latest["use"])
        return self._worker.ask(request, *arguments) if self._worker else reply

    def kill(self) -> None:
        if self._worker:
            self._worker.kill()

    def close(self) -> None:
        if self._worker and self._method.pickled:
            self._worker.close()
            with suppress(Exception):
                self._pickler.remember(self._method.pickled)

    def _has_changed(self) -> bool:
        if self._method.pickled is None:
            return False  # what cannot be pickled runs only here
        try:
            return self._pickler.dumps() != self._method.pickled
        except Exception:
            return True
