"""What a results folder already holds under a method's name, and whether it is this method."""

import logging
from dataclasses import dataclass, field, replace
from typing import Any

from simudice_bench.data.sources import Source
from simudice_bench.errors import BenchError
from simudice_bench.harness.journal import Attempt, read_attempts
from simudice_bench.harness.methods import RENAME, Method
from simudice_bench.harness.refitting import RunAnew, few_of, refit, reopen
from simudice_bench.harness.runner import Runner
from simudice_bench.harness.track import Trial
from simudice_bench.results.folder import Folder
from simudice_bench.results.trials import MethodTrials, Outcome, Setting, TrialKey, gather

log = logging.getLogger("simudice_bench")


@dataclass
class Earlier:
    """One name never covers two versions of a method, and no stored trial is lost unless the run
    computes it again."""

    folder: Folder
    method: Method
    now: Attempt  # this run's identity and inputs
    sources: dict[Setting, Source]  # of this run
    runner: Runner
    run_anew: RunAnew
    stored: MethodTrials | None = None
    journalled: list[Attempt] = field(default_factory=list)
    _verdicts: dict[int, bool] = field(default_factory=dict)
    _is_random: bool = False

    def __post_init__(self) -> None:
        columns, name = self.runner.track.columns, self.method.name
        self.stored = self.folder.read(columns, name)
        attempts = read_attempts(self.folder.journal_path(columns, name))
        self.journalled = [each for each in attempts if each.outcomes and self._looks_same(each)]
        self._finished = Attempt({})
        if self.stored:
            self._finished = Attempt(
                self.stored.identity, self.stored.inputs, self.stored.outcomes()
            )
            self._check_not_a_namesake(self._finished)
            # Now, since the method's files may be edited while it runs.
            if not self._looks_same(self._finished):
                self._verdicts[id(self._finished)] = False

    def reusable(self) -> Attempt:
        """For `--resume`. Failures run again: the machine or the timeout may have caused them."""
        found = Attempt(self.now.identity)
        for attempt in [*self.journalled, self._finished] if self.method.spec else []:
            if self._is_same(attempt):
                found.inputs |= attempt.inputs
                found.outcomes |= {k: o for k, o in attempt.outcomes.items() if not any(o.errors)}
        return found

    def store(self, new: MethodTrials, *, trusted: bool) -> bool:
        """Write `new`, with the stored trials of the same method. Says if the journal is spent."""
        old, outcomes = self._finished.outcomes, new.outcomes()
        ids = {setting.id for setting in self.sources}
        # A CSV can hold only one setting of an id.
        kept = {
            k: o for k, o in old.items() if k.setting in self.sources or k.setting.id not in ids
        }
        both = [(o, outcomes[k]) for k, o in old.items() if k in outcomes]
        agrees = all(a.matches(b) for a, b in both if not any(a.errors) and not any(b.errors))
        same = trusted and bool(kept.keys() - outcomes.keys()) and self._is_same(self._finished)
        if same and (agrees or self._is_random):
            outcomes = kept | outcomes
            inputs = new.inputs if self.method.is_ours else self._finished.inputs | new.inputs
            new = replace(new, inputs=inputs, cells=gather(outcomes))
        with self.folder.locked():
            lost = bool(old.keys() - outcomes.keys())
            if self.stored and (lost or not agrees):
                self._keep_apart(self.stored, lost)
            self.folder.write(new)
        return not trusted or all(a.outcomes.keys() <= outcomes.keys() for a in self.journalled)

    def _keep_apart(self, stored: MethodTrials, lost: bool) -> None:
        release = stored.identity["versions"].get("simudice-bench")
        renamed = replace(stored, name=f"{stored.name} ({release})")
        is_older = release != self.now.identity["versions"]["simudice-bench"]
        if is_older and not self.folder.read(stored.columns, renamed.name):
            self.folder.write(renamed)
            place = f"under the name {renamed.name!r}"
        elif is_older or lost:
            place = f"in the results folder {self.folder.set_aside(stored)}"
        else:
            return
        log.warning(
            "%s: the stored trials are not known to be of this code, settings and data, so they "
            "are now %s.",
            *(stored.name, place),
        )

    def _looks_same(self, attempt: Attempt) -> bool:
        """By its spec, parameters and checksums."""
        method, old, now = self.method, attempt.identity, self.now
        # The path to a file depends on where a run starts; its checksum says if it is the same.
        if not f"/{old['spec']}".endswith(f"/{method.spec.name if method.spec else None}"):
            return False
        if method.is_ours:  # a later release may add settings and move code, so refitting decides
            return old["parameters"].items() <= now.identity["parameters"].items()
        if old["parameters"] != now.identity["parameters"]:
            return False
        if method.spec is None:
            return bool(now.inputs) and now.inputs == attempt.inputs
        return self.runner.ask(method, "inputs_hold", attempt.inputs) and (
            # Version 0.1.0 did not record all of them.
            now.inputs.items() <= attempt.inputs.items()
            or old["versions"] != now.identity["versions"]
        )

    def _is_same(self, attempt: Attempt) -> bool:
        """By refitting a few trials, which also tells what no checksum covers."""
        if id(attempt) not in self._verdicts:
            self._verdicts[id(attempt)] = bool(attempt.outcomes) and self._refits_agree(attempt)
        return self._verdicts[id(attempt)]

    def _refits_agree(self, attempt: Attempt) -> bool:
        unchanged = attempt.identity["versions"] == self.now.identity["versions"]
        if self.method.is_ours and unchanged and attempt.inputs == self.now.inputs:
            return True
        sound: dict[TrialKey, Outcome] = {
            key: outcome for key, outcome in attempt.outcomes.items() if not any(outcome.errors)
        }
        keys, sources = few_of(sound), dict[Setting, Any](self.sources)
        for setting in {key.setting for key in keys} - sources.keys():
            sources[setting] = reopen(setting, self.runner.track)
        trials = [Trial(self.method, sources[k.setting], k) for k in keys if sources[k.setting]]
        finding = refit(trials, sound, self.run_anew) if trials else "random"
        self._is_random = bool(trials) and finding == "random"
        return finding == "same" or (finding == "random" and unchanged and not self.method.is_ours)

    def _check_not_a_namesake(self, stored: Attempt) -> None:
        """Two files of one name in different folders must not replace each other's trials."""
        spec, method = stored.identity["spec"], self.method
        code = {
            name: self.now.inputs[name] for name in self.now.inputs.keys() & stored.inputs.keys()
        }
        same_code = code.items() <= stored.inputs.items() and bool(code or not stored.inputs)
        if spec != self.now.identity["spec"] and not same_code and not method.named_by_user:
            raise BenchError(
                f"The results folder holds another {self.runner.track.columns.method} called "
                f"{method.name!r}, from {spec or 'memory'}. {RENAME} Giving this name explicitly "
                "replaces it."
            )
