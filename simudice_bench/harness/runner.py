"""Running trials one after another: the method in a worker, the scoring outside it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from simudice_bench.errors import BenchError
from simudice_bench.harness.caller import Answers, Loaded, NeedsNewProcess
from simudice_bench.harness.in_process import InProcess
from simudice_bench.harness.methods import Method
from simudice_bench.harness.track import Prepared, Track, Trial
from simudice_bench.harness.watch import Notes
from simudice_bench.harness.worker import Worker, WorkerLost
from simudice_bench.results.trials import Outcome

if TYPE_CHECKING:
    from simudice_bench.data.sources import Source

LEAST_LOADING_TIME = 120.0  # seconds, however short the timeout: imports can be slow
MAX_WORKERS = 3  # that a runner keeps, each for one group of methods; only one is busy


class Report(NamedTuple):
    outcome: Outcome
    notes: Notes


@dataclass
class _Open:
    """A worker, and what it has been sent."""

    worker: Worker | InProcess
    loaded: dict[str, Loaded] = field(default_factory=dict)
    prepared: Prepared | None = None


class Runner:
    def __init__(self, track: Track, timeout: float | None = None) -> None:
        self.track, self.timeout = track, timeout
        self._open: dict[str, _Open] = {}
        self._drawn: tuple[Source, int, Prepared] | None = None

    def run(self, trial: Trial) -> Report:
        method, _, (_, episodes, seed) = trial
        return self._scored(self.answer(method, self._prepared(trial), episodes, seed), trial)

    def run_batch(self, batch: list[Trial]) -> Iterator[tuple[Trial, Report]]:
        """Trials of one draw. A round trip to a worker costs as much as a small built-in fit, so
        those go several at a time, unless a time limit needs each on its own."""
        for quick, alike in groupby(batch, lambda trial: trial.method.is_tabular_built_in):
            trials = list(alike)
            while trials and quick and not self.timeout and (replies := self._answer_some(trials)):
                yield from zip(trials, map(self._scored, replies, trials), strict=False)
                trials = trials[len(replies) :]
            yield from zip(trials, map(self.run, trials), strict=True)

    def _answer_some(self, trials: list[Trial]) -> list[Answers]:
        """Empty if the worker dies: running them one by one then tells which killed it."""
        for trial in trials:
            self.load(trial.method)
        group, prepared = trials[0].method.group, self._prepared(trials[0])
        questions = [(method.token, key.episodes, key.seed) for method, _, key in trials]
        try:
            return self._holding(group, prepared).ask("answer_some", questions)
        except WorkerLost:
            self._close(group)
            return []

    def _holding(self, group: str, prepared: Prepared) -> Worker | InProcess:
        own = self._open[group]
        if own.prepared is not prepared:
            own.worker.ask("use", prepared.data, prepared.given)
            own.prepared = prepared
        return own.worker

    def fail(self, trial: Trial, cause: str) -> Report:
        return self._scored(self._failure(cause, {}), trial)

    def _prepared(self, trial: Trial) -> Prepared:
        source, seed = trial.source, trial.key.seed
        if not (self._drawn and self._drawn[0] is source and self._drawn[1] == seed):
            self._drawn = source, seed, self.track.prepared(source.draw(seed))
        return self._drawn[2]

    def _failure(self, cause: str, inputs: dict[str, str]) -> Answers:
        cases = len(self.track.schema.cases)
        return Answers([None] * cases, [cause] * cases, Notes(inputs=inputs))

    def _scored(self, reply: Answers, trial: Trial) -> Report:
        prepared, track = self._prepared(trial), self.track
        values = [
            track.row(answer, error, prepared.truth, case)
            for case, (answer, error) in enumerate(zip(reply.answers, reply.errors, strict=True))
        ]
        return Report(Outcome(values, reply.errors), reply.notes)

    def answer(
        self, method: Method, prepared: Prepared, episodes: int, seed: int, salt: int = 0
    ) -> Answers:
        for _ in range(2):
            loaded = self.load(method)
            try:
                return self._holding(method.group, prepared).ask(
                    "answer", method.token, episodes, seed, salt, timeout=self.timeout
                )
            except WorkerLost as lost:
                cause = str(lost)
                break
            except NeedsNewProcess:
                cause = "It keeps state in its modules, which cannot be imported a second time"
                self._close(method.group)
        self._close(method.group)
        return self._failure(cause, loaded.inputs)

    def start(self, method: Method) -> None:
        """Give its group a worker, without waiting for it."""
        if method.group not in self._open:
            if len(self._open) == MAX_WORKERS:
                self._close(next(iter(self._open)))
            self._open[method.group] = _Open(
                Worker() if method.target is None else InProcess(method)
            )

    def load(self, method: Method, warm_up: bool = False) -> Loaded:
        """Raises BenchError if it does not load. `warm_up` also compiles a built-in method."""
        self.start(method)
        own = self._open[method.group]
        if method.token not in own.loaded:
            limit = self.timeout and max(self.timeout, LEAST_LOADING_TIME)
            try:
                loaded = own.worker.ask(
                    "load", self.track, method, warm_up or bool(limit), timeout=limit
                )
            except NeedsNewProcess:
                self._close(method.group)
                return self.load(method)
            except WorkerLost as lost:
                self._close(method.group)
                raise BenchError(f"{method.name} does not load. {lost}.") from None
            own.loaded[method.token] = loaded
        return own.loaded[method.token]

    def ask(self, method: Method, request: str, *arguments: Any) -> Any:
        """Call a function of the `Caller` that holds `method`."""
        self.load(method)
        return self._open[method.group].worker.ask(request, *arguments)

    def interrupt(self) -> None:
        """Cut the current trial short, from another thread."""
        for own in list(self._open.values()):
            own.worker.kill()

    def close(self) -> None:
        """Stop its workers. It starts new ones if it is used again."""
        for group in list(self._open):
            self._close(group)

    def _close(self, group: str) -> None:
        if own := self._open.pop(group, None):
            own.worker.close()
