"""Running an agent in the calling process, where a debugger reaches it."""

import random
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from simudice_bench.harness.entrants import Entrant
from simudice_bench.harness.fitter import Fitter
from simudice_bench.harness.pickling import AgentPickler
from simudice_bench.harness.worker import Worker


class InProcess:
    """Stands in for a `Worker`.

    A function cannot be copied in place, so what it captures lives on from trial to trial. Once
    that changes, it is still called here, but the policy that counts comes from an untouched copy
    in a worker. The results are then those of any other number of jobs.
    """

    def __init__(self, entrant: Entrant) -> None:
        self._entrant, self._fitter = entrant, Fitter()
        self._pickler = AgentPickler(entrant.target)
        self._untouched = self._snapshot()
        self._worker: Worker | None = None
        self._data: Any = None

    def call(self, method: str, *arguments: Any, timeout: float | None = None) -> Any:
        if method == "use":
            (self._data,) = arguments
        elif method == "fit" and self._untouched and not self._worker:
            self._watch_for_change()
        python_state, numpy_state = random.getstate(), np.random.get_state()
        try:
            reply = getattr(self._fitter, method)(*arguments)
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)
        return self._worker.call(method, *arguments) if self._worker else reply

    def kill(self) -> None:
        if self._worker:
            self._worker.kill()

    def close(self) -> None:
        if self._worker:
            self._worker.close()

    def _watch_for_change(self) -> None:
        if self._snapshot() != self._untouched:
            self._worker = Worker()
            self._worker.call("load", replace(self._entrant, target=None, pickled=self._untouched))
            self._worker.call("use", self._data)

    def _snapshot(self) -> bytes | None:
        with suppress(Exception):  # what cannot be pickled runs only here, so nothing can differ
            return self._pickler.dumps()
        return None
