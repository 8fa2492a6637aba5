"""What a results folder already holds under a method's name, and adding a run's trials to it."""

import logging
from dataclasses import replace

from simudice_bench.harness.journal import Attempt, read_attempts
from simudice_bench.harness.refitting import Finding
from simudice_bench.harness.sameness import Sameness
from simudice_bench.results.folder import Folder
from simudice_bench.results.trials import MethodTrials, Outcome, TrialKey, gather

log = logging.getLogger("simudice_bench")


class Earlier:
    """One name never covers two versions of a method, and no stored trial is lost unless the run
    computes it again. All is judged before the run, since files may be edited while it lasts."""

    def __init__(
        self, folder: Folder, sameness: Sameness, planned: set[TrialKey], resume: bool
    ) -> None:
        method, schema = sameness.method, sameness.runner.track.schema
        resume = resume and method.spec is not None
        self._folder, self._is_ours = folder, method.is_ours
        self._stored = stored = folder.read(schema, method.name)
        self._old = Attempt({})
        if stored:
            self._old = Attempt(stored.identity, stored.inputs, stored.outcomes())
            sameness.check_not_a_namesake(self._old)
        # A CSV can hold only one setting of an id.
        settings = {setting.id: setting for setting in sameness.sources}
        self._others = {
            key: outcome
            for key, outcome in self._old.outcomes.items()
            if key not in planned and settings.get(key.dataset.id, key.dataset) == key.dataset
        }
        self._finding: Finding = "different"
        if stored and (resume or self._others):
            self._finding = sameness.finding(self._old)
        attempts = read_attempts(folder.journal_path(schema, method.name))
        self._journalled = [
            each for each in attempts if each.outcomes and sameness.looks_same(each)
        ]
        self.reusable: list[Attempt] = []
        if resume:
            self.reusable = [a for a in self._journalled if sameness.finding(a) != "different"]
            self.reusable += [self._old] if self._finding != "different" else []

    def store(self, new: MethodTrials, *, leaks: bool) -> bool:
        """Write `new`, with the stored trials of the same method. Says if the journal is spent."""
        old, now = self._old, Attempt(new.identity, new.inputs, new.outcomes())
        before, after = old.successes, now.successes
        both = list(before.keys() & after.keys())
        agrees = not both or _stacked(before, both).matches(_stacked(after, both))
        # A file may have changed between the start of the run and the trial that first read it.
        inputs = now.inputs if self._is_ours else now.inputs | old.inputs
        same = self._finding == "random" or (self._finding == "same" and agrees)
        if self._others and same and not leaks and now.inputs.items() <= inputs.items():
            now.outcomes |= self._others
            new = replace(new, inputs=inputs, cells=gather(now.outcomes))
        with self._folder.locked():
            if self._stored and old.outcomes.keys() - now.outcomes.keys():
                self._keep(self._stored, new, "are not known to be of this code, settings and data")
            elif self._stored and before.keys() - now.successes.keys():
                self._keep(self._stored, new, "succeeded where this run's failed")
            elif self._stored and not agrees and _release(self._stored) != _release(new):
                self._keep(self._stored, new, "differ from this release's")
            self._folder.write(new)
        done = now.successes.keys()
        return leaks or all(each.successes.keys() <= done for each in self._journalled)

    def _keep(self, stored: MethodTrials, new: MethodTrials, reason: str) -> None:
        renamed = replace(stored, name=f"{stored.name} ({_release(stored)})")
        if _release(stored) != _release(new) and not self._folder.read(new.schema, renamed.name):
            self._folder.write(renamed)
            place = f"under the name {renamed.name!r}"
        else:
            place = f"in the results folder {self._folder.set_aside(stored)}"
        log.warning("%s: the stored trials %s, so they are now %s.", stored.name, reason, place)


def _stacked(outcomes: dict[TrialKey, Outcome], keys: list[TrialKey]) -> Outcome:
    return Outcome(*zip(*map(outcomes.__getitem__, keys), strict=True))


def _release(trials: MethodTrials) -> str | None:
    return trials.identity["versions"].get("simudice-bench")
