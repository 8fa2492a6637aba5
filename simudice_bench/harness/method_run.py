"""One method's way through a run: what is reused, what is done and what is stored."""

import logging
from dataclasses import replace

from simudice_bench.errors import BenchError
from simudice_bench.harness.caller import Notes
from simudice_bench.harness.earlier import Earlier
from simudice_bench.harness.inputs import pickle_checksum
from simudice_bench.harness.journal import Attempt, Journal
from simudice_bench.harness.methods import Method
from simudice_bench.harness.refitting import RunAnew, refit
from simudice_bench.harness.runner import Report, Runner
from simudice_bench.harness.track import Grid, Trial
from simudice_bench.results.folder import Folder
from simudice_bench.results.trials import MethodTrials, gather, library_versions

STATE_ADVICE = "Keep state in local variables or on the instance"
log = logging.getLogger("simudice_bench")


class MethodRun:
    def __init__(
        self, method: Method, grids: list[Grid], runner: Runner, run_anew: RunAnew
    ) -> None:
        loaded = runner.load(method)
        self.method, self._runner, self._run_anew = method, runner, run_anew
        self._trials = [trial for grid in grids for trial in grid.trials(method)]
        self._sources = {grid.setting: grid.source for grid in grids}
        versions = library_versions() | loaded.identity["versions"]
        identity = {"spec": method.stored_spec, **loaded.identity, "versions": versions}
        inputs = {"memory": pickle_checksum(method.pickled)} if method.pickled else loaded.inputs
        self._now = Attempt(identity, dict(inputs))
        self._earlier: Earlier | None = None
        self._journal: Journal | None = None
        self._sound: list[Trial] = []  # the first and the last to finish without failing
        self._written: set[str] = set()  # files, by its trials
        self._only_read: set[str] = set()  # by a trial that did not write them
        self._rewritten: set[str] = set()  # read and then written, by one trial
        self._said: set[str] = set()

    def open(self, folder: Folder, resume: bool) -> None:
        """Look at what `folder` holds of this method, and start its journal there."""
        sources = self._sources
        loaded = replace(self._now, inputs=dict(self._now.inputs))
        self._earlier = Earlier(folder, self.method, loaded, sources, self._runner, self._run_anew)
        if self.method.spec is None:
            return  # nothing of a method in memory is reused
        if resume:
            reused = self._earlier.reusable()
            self._now.outcomes |= reused.outcomes
            self._now.inputs |= {} if self.method.is_ours else reused.inputs
        path = folder.journal_path(self._runner.track.columns, self.method.name)
        self._journal = Journal(path, self._now.identity, list(sources))
        self._journal.add_inputs(self._now.inputs)

    def pending(self) -> list[Trial]:
        return [trial for trial in self._trials if trial.key not in self._now.outcomes]

    def record(self, trial: Trial, report: Report) -> None:
        outcome, notes = report
        self._note_inputs(notes)
        self._now.outcomes[trial.key] = outcome
        if self._journal:
            self._journal.add_trial(trial.key, outcome)
        if error := next(filter(None, outcome.errors), ""):
            text = f"failed on {trial.key}. A failed trial counts as the worst.\n"
            self._say_once("failure", text + (notes.traceback or error))
        else:
            self._sound[1:] = [trial]
        if notes.left_state:
            text = f"changes {notes.left_state}, so each trial imports its modules anew. "
            self._say_once("state", f"{text}{STATE_ADVICE}, and load once with functools.cache.")

    def finish(self) -> MethodTrials:
        """This run's trials, which are stored now if there is a folder."""
        track, now = self._runner.track, self._now
        outcomes = {key: now.outcomes[key] for _, _, key in self._trials}
        if leak := self._leak():
            log.warning("%s fails in all of its trials. %s.", self.method.name, leak)
            outcomes = {each.key: self._runner.fail(each, leak).outcome for each in self._trials}
        trials = MethodTrials(
            self.method.name, track.columns, now.identity, now.inputs, gather(outcomes)
        )
        if self._earlier and self._earlier.store(trials, trusted=not leak) and self._journal:
            self._journal.delete()
        return trials

    def close(self) -> None:
        if self._journal:
            self._journal.close()

    def _leak(self) -> str:
        """Why its trials depend on one another, in a way that importing anew does not undo."""
        if self.method.is_ours:
            return ""
        if shared := self._only_read & self._written:
            return f"One trial read the {min(shared)} that another wrote. Trials must share nothing"
        # The last trial goes first, where nothing has run before it. Cold, it may time out.
        try:
            finding = refit(self._sound[::-1], self._now.outcomes, self._run_again, may_fail=True)
        except BenchError:  # its trials are still those of the code that the run began with
            self._say_once("edited", "was edited during the run, so it is not checked for leaks.")
            return ""
        if finding != "same" and self._rewritten:
            return f"Data leaks between trials through the {min(self._rewritten)}. {STATE_ADVICE}"
        if finding == "different" or (finding == "random" and self._is_stuck_here):
            return (
                "Data leaks between trials: one gave another result when it ran again. "
                f"{STATE_ADVICE}, not in a class, a module, a cache or a file"
            )
        if finding == "random":
            self._say_once("random", "gives another result each time, so its trials do not repeat.")
        return ""

    @property
    def _is_stuck_here(self) -> bool:
        """It cannot be sent to a new worker, so chance cannot be told from a leak."""
        return self.method.spec is None and self.method.pickled is None

    def _run_again(self, trials: list[Trial]) -> list[Report]:
        reports = self._run_anew(trials)
        for _, notes in reports:
            self._rewritten |= notes.written & notes.inputs.keys()
            self._check_unchanged(notes)
        return reports

    def _check_unchanged(self, notes: Notes) -> None:
        for name in (notes.inputs.keys() & self._now.inputs.keys()) - self._written - notes.written:
            if self._now.inputs[name] != notes.inputs[name]:
                raise BenchError(
                    f"{self.method.name}: its {name if ':' in name else f'module {name}'} changed "
                    "during the run, or differs between machines, so its trials would mix two "
                    "versions. Run it again."
                )

    def _note_inputs(self, notes: Notes) -> None:
        known = self._now.inputs
        self._check_unchanged(notes)
        self._written |= notes.written
        self._rewritten |= notes.written & notes.inputs.keys()
        self._only_read |= notes.inputs.keys() - notes.written
        # A file that it writes is not an input. The journal drops one that has no checksum.
        news = dict.fromkeys(notes.written & known.keys(), "")
        if self.method.spec:
            news |= {n: notes.inputs[n] for n in notes.inputs.keys() - self._written - known.keys()}
        if news:
            self._now.inputs = {name: each for name, each in (known | news).items() if each}
            if self._journal:
                self._journal.add_inputs(news)

    def _say_once(self, topic: str, text: str) -> None:
        if topic not in self._said:
            self._said.add(topic)
            log.warning("%s %s", self.method.name, text)
