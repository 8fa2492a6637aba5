"""Whether the trials of an earlier run are of a method as it is now."""

from dataclasses import dataclass

from simudice_bench.data.sources import Source
from simudice_bench.errors import BenchError
from simudice_bench.harness.journal import Attempt
from simudice_bench.harness.methods import RENAME, Method
from simudice_bench.harness.refitting import Finding, RunAnew, few_of, refit, reopen
from simudice_bench.harness.runner import Runner
from simudice_bench.harness.track import Trial
from simudice_bench.results.trials import DatasetKey


@dataclass(frozen=True)
class Sameness:
    method: Method
    now: Attempt  # this run's identity and inputs
    sources: dict[DatasetKey, Source]  # of this run
    runner: Runner
    run_anew: RunAnew

    def looks_same(self, old: Attempt) -> bool:
        """By its spec, parameters and checksums."""
        method, now = self.method, self.now
        # The path to a file depends on where a run starts; its checksum says if it is the same.
        if not f"/{old.identity['spec']}".endswith(f"/{method.spec.name if method.spec else None}"):
            return False
        if method.is_ours:  # a later release may add settings and move code, so refitting decides
            return old.identity["parameters"].items() <= now.identity["parameters"].items()
        if old.identity["parameters"] != now.identity["parameters"]:
            return False
        if method.spec is None:
            return bool(now.inputs) and now.inputs == old.inputs
        # Version 0.1.0 did not record all of them.
        has_no_new_input = now.inputs.items() <= old.inputs.items() or not self._same_libraries(old)
        return has_no_new_input and self.runner.ask(method, "inputs_hold", old.inputs)

    def finding(self, old: Attempt) -> Finding:
        """By refitting a few trials too, which tells what no checksum covers.

        `random` is the same method as far as checksums can tell, whose trials do not repeat.
        """
        method = self.method
        if not self.looks_same(old):
            return "different"
        if method.is_ours and self._same_libraries(old) and old.inputs == self.now.inputs:
            return "same"
        keys = few_of(old.successes)
        sources = {
            setting: self.sources.get(setting) or reopen(setting, self.runner.track)
            for setting in {key.dataset for key in keys}
        }
        trials = [Trial(method, source, key) for key in keys if (source := sources[key.dataset])]
        finding = refit(trials, old.outcomes, self.run_anew)
        if trials and finding != "random":
            return finding
        # Refitting told nothing. The files that a method in memory reads have no checksums.
        checksums_suffice = method.spec and not method.is_ours and self._same_libraries(old)
        return finding if checksums_suffice else "different"

    def check_not_a_namesake(self, stored: Attempt) -> None:
        """Two files of one name in different folders must not replace each other's trials."""
        spec, method, inputs = stored.identity["spec"], self.method, self.now.inputs
        both = inputs.keys() & stored.inputs.keys()
        same_code = all(inputs[n] == stored.inputs[n] for n in both) and (both or not stored.inputs)
        if spec != self.now.identity["spec"] and not same_code and not method.named_by_user:
            raise BenchError(
                f"The results folder holds another {self.runner.track.schema.method} called "
                f"{method.name!r}, from {spec or 'memory'}. {RENAME} Giving this name explicitly "
                "replaces it."
            )

    def _same_libraries(self, old: Attempt) -> bool:
        return old.identity["versions"] == self.now.identity["versions"]
