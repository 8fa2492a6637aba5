"""A lane runs trials one after another: the agent in a worker, the scoring outside it."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from simudice_bench.data.dataset import Dataset
from simudice_bench.errors import BenchError
from simudice_bench.harness.entrants import Entrant
from simudice_bench.harness.fitter import Fit, Loaded
from simudice_bench.harness.in_process import InProcess
from simudice_bench.harness.protocol import Problem
from simudice_bench.harness.worker import Worker, WorkerLost
from simudice_bench.mdp.evaluation import evaluate_checked
from simudice_bench.results.trials import FAILED, METRICS, Outcome, rounded

LEAST_LOADING_TIME = 120.0  # seconds, however short the timeout: imports can be slow


class Trial(NamedTuple):
    entrant: Entrant
    problem: Problem
    episodes: int
    seed: int


@dataclass(frozen=True)
class Report:
    outcome: Outcome
    details: str  # a failure's traceback
    sources: dict[str, str]  # the agent's modules that this lane had not yet reported


class Lane:
    def __init__(self, timeout: float | None = None) -> None:
        self.timeout = timeout
        self._worker: Worker | InProcess | None = None
        self._entrant: Entrant | None = None
        self._data: Dataset | None = None
        self._unreported: dict[str, str] = {}

    def run(self, trial: Trial) -> Report:
        fit = self.fit(trial.entrant, trial.problem.data, trial.episodes, trial.seed)
        if fit.policy is None:
            return Report(Outcome(FAILED, fit.error), fit.details, fit.sources)
        scores = evaluate_checked(fit.policy, trial.problem.task)
        values = tuple(rounded(getattr(scores, metric)) for metric in METRICS)
        return Report(Outcome(values, ""), "", fit.sources)

    def fit(self, entrant: Entrant, data: Dataset, episodes: int, seed: int, salt: int = 0) -> Fit:
        worker = self._worker_for(entrant)
        try:
            if self._data is not data:
                worker.call("use", data)
                self._data = data
            fit = worker.call("fit", episodes, seed, salt, timeout=self.timeout)
        except WorkerLost as lost:
            self.close()
            fit = Fit(error=str(lost))
        unreported, self._unreported = self._unreported, {}
        return replace(fit, sources=unreported | fit.sources)

    def load(self, entrant: Entrant) -> Loaded:
        """Make `entrant` the lane's agent. Raises BenchError if it does not load."""
        if not (self._entrant and self._entrant.shares_worker and entrant.shares_worker):
            self.close()
        if self._worker is None:
            self._worker = Worker() if entrant.spec or entrant.pickled else InProcess(entrant)
        self._entrant = None
        limit = self.timeout and max(self.timeout, LEAST_LOADING_TIME)
        try:
            loaded = self._worker.call("load", entrant, timeout=limit)
            if self.timeout and entrant.shares_worker:
                self._worker.call("warm_up", timeout=limit)
        except WorkerLost as lost:
            raise BenchError(f"{entrant.name} does not load. {lost}.") from None
        self._entrant, self._unreported = entrant, loaded.sources
        return loaded

    def ask(self, entrant: Entrant, method: str, *arguments: Any) -> Any:
        """Call a method of the `Fitter` that holds `entrant`."""
        return self._worker_for(entrant).call(method, *arguments)

    def interrupt(self) -> None:
        """Cut the current trial short, from another thread."""
        if worker := self._worker:
            worker.kill()

    def close(self) -> None:
        worker, self._worker, self._entrant, self._data = self._worker, None, None, None
        if worker:
            worker.close()

    def _worker_for(self, entrant: Entrant) -> Worker | InProcess:
        if self._entrant is None or self._entrant.token != entrant.token:
            self.load(entrant)
        assert self._worker
        return self._worker
