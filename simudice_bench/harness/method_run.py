"""One method's way through a run: what is reused, what is done and what is stored."""

import logging

from simudice_bench.errors import BenchError
from simudice_bench.harness.earlier import Earlier
from simudice_bench.harness.inputs import pickle_checksum
from simudice_bench.harness.journal import Attempt, Journal
from simudice_bench.harness.leaks import SharedFiles, Witnesses
from simudice_bench.harness.methods import Method
from simudice_bench.harness.refitting import RunAnew, refit
from simudice_bench.harness.runner import Report, Runner
from simudice_bench.harness.sameness import Sameness
from simudice_bench.harness.track import Grid, Trial
from simudice_bench.harness.watch import FILE, Notes
from simudice_bench.results.folder import Folder
from simudice_bench.results.trials import MethodTrials, gather, library_versions

STATE_ADVICE = "Keep state in local variables or on the instance"
log = logging.getLogger("simudice_bench")


class MethodRun:
    def __init__(
        self, method: Method, grids: list[Grid], runner: Runner, run_anew: RunAnew, parallel: bool
    ) -> None:
        loaded = runner.load(method)
        self.method, self._runner, self._run_anew = method, runner, run_anew
        self._parallel = parallel
        self._trials = [trial for grid in grids for trial in grid.trials(method)]
        versions = library_versions() | loaded.identity["versions"]
        identity = {"spec": method.stored_spec, **loaded.identity, "versions": versions}
        inputs = {"memory": pickle_checksum(method.pickled)} if method.pickled else loaded.inputs
        self._now = Attempt(identity, dict(inputs))
        self._witnesses, self._files = Witnesses(), SharedFiles()
        self._earlier: Earlier | None = None
        self._journal: Journal | None = None
        self._said: set[str] = set()

    def open(self, folder: Folder, resume: bool) -> None:
        """Look at what `folder` holds of this method, and start its journal there."""
        sources = {trial.key.dataset: trial.source for trial in self._trials}
        sameness = Sameness(self.method, self._now, sources, self._runner, self._run_anew)
        self._earlier = Earlier(folder, sameness, {trial.key for trial in self._trials}, resume)
        if self.method.spec is None:
            return  # nothing of a method in memory is reused
        # Failures run again: the machine or the timeout may have caused them.
        for attempt in self._earlier.reusable:
            self._now.outcomes |= attempt.successes
            self._now.inputs |= {} if self.method.is_ours else attempt.inputs
        path = folder.journal_path(self._runner.track.schema, self.method.name)
        self._journal = Journal(path, self._now.identity, list(sources))
        self._journal.add_inputs(self._now.inputs)

    def pending(self) -> list[Trial]:
        return [trial for trial in self._trials if trial.key not in self._now.outcomes]

    def record(self, trial: Trial, report: Report) -> None:
        outcome, notes = report
        self._note(trial, notes)
        self._now.outcomes[trial.key] = outcome
        if self._journal:
            self._journal.add_trial(trial.key, outcome)
        if error := next(filter(None, outcome.errors), ""):
            text = f"failed on {trial.key}. A failed trial counts as the worst.\n"
            self._say_once("failure", text + (notes.traceback or error))
        else:
            self._witnesses.add(trial)
        if notes.left_state:
            text = f"changes {notes.left_state}, so each trial imports its modules anew. "
            self._say_once("state", f"{text}{STATE_ADVICE}, and load once with functools.cache.")

    def finish(self) -> MethodTrials:
        """This run's trials, which are stored now if there is a folder."""
        track, now = self._runner.track, self._now
        outcomes = {key: now.outcomes[key] for _, _, key in self._trials}
        try:
            leak = "" if self.method.is_ours else self._leak_by_file() or self._leak_by_refit()
        except BenchError:  # its trials are still those of the code that the run began with
            self._say_once("edited", "was edited during the run, so it is not checked for leaks.")
            leak = ""
        if leak:
            log.warning("%s fails in all of its trials. %s.", self.method.name, leak)
            outcomes = {each.key: self._runner.fail(each, leak).outcome for each in self._trials}
        trials = MethodTrials(
            self.method.name, track.schema, now.identity, now.inputs, gather(outcomes)
        )
        if self._earlier and self._earlier.store(trials, leaks=bool(leak)) and self._journal:
            self._journal.delete()
        return trials

    def close(self) -> None:
        if self._journal:
            self._journal.close()

    def _leak_by_file(self) -> str:
        if file := self._files.passed_on(self._run_anew):
            return (
                f"One trial read the {file} that another wrote. Trials must share nothing: make "
                "what they all need on import"
            )
        if self._parallel and (file := self._files.raced_for()):
            return (
                f"Trials that run at the same time all write and read the {file}. Give each its "
                "own with tempfile, or use one job"
            )
        return ""

    def _leak_by_refit(self) -> str:
        witnesses = self._witnesses.in_new_order()
        # In a cold worker, a trial may time out.
        finding = refit(witnesses, self._now.outcomes, self._run_again, may_fail=True)
        if finding == "same":
            return ""
        if rewritten := self._files.rewritten:
            return f"Data leaks between trials through the {min(rewritten)}. {STATE_ADVICE}"
        # Without a new worker, chance cannot be told from a leak.
        if finding == "random" and (self.method.spec or self.method.pickled):
            self._say_once("random", "gives another result each time, so its trials do not repeat.")
            return ""
        return (
            "Data leaks between trials: one gave another result when it ran again. "
            f"{STATE_ADVICE}, not in a class, a module, a cache or a file"
        )

    def _run_again(self, trials: list[Trial]) -> list[Report]:
        """A new worker also shows the files that a cache had read for another method."""
        reports = self._run_anew(trials)
        for trial, report in zip(trials, reports, strict=True):
            self._note(trial, report.notes)
        return reports

    def _note(self, trial: Trial, notes: Notes) -> None:
        """Keep the record of its inputs, which must not change. A file that it writes is none."""
        self._files.add(trial, notes)
        known, written = self._now.inputs, self._files.written
        news = {name: "" for name in notes.written if known.pop(name, None)}
        for name, checksum in notes.inputs.items() if self.method.spec else ():
            if name not in written and known.get(name) != checksum:
                if name in known:
                    raise BenchError(
                        f"{self.method.name}: its {'' if FILE in name else 'module '}{name} "
                        "changed during the run, or differs between machines, so its trials would "
                        "mix two versions. Run it again."
                    )
                news[name] = checksum
        known |= {name: checksum for name, checksum in news.items() if checksum}
        if news and self._journal:
            self._journal.add_inputs(news)

    def _say_once(self, topic: str, text: str) -> None:
        if topic not in self._said:
            self._said.add(topic)
            log.warning("%s %s", self.method.name, text)
