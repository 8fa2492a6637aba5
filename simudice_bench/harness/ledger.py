"""One agent's progress through a run: what is reused, what is done and what is stored."""

import logging
from collections.abc import Iterator
from dataclasses import replace

from simudice_bench.errors import BenchError
from simudice_bench.harness.entrants import RENAME, Entrant
from simudice_bench.harness.journal import Attempt, Journal, read_attempts
from simudice_bench.harness.lane import Lane, Report, Trial
from simudice_bench.harness.protocol import Problem
from simudice_bench.results.folder import Folder
from simudice_bench.results.trials import AgentTrials, Block, Outcome, TrialKey, library_versions

log = logging.getLogger("simudice_bench")


class Ledger:
    def __init__(self, entrant: Entrant, lane: Lane, problems: list[Problem], seeds: int) -> None:
        loaded = lane.load(entrant)
        self.entrant, self._problems, self._seeds = entrant, problems, seeds
        self._loaded = loaded.sources
        self._sources = dict(loaded.sources)  # grows as fits import more
        self._identity = {
            "spec": entrant.stored_spec,
            "parameters": loaded.parameters,
            "versions": library_versions() | loaded.versions,
        }
        self._outcomes: dict[TrialKey, Outcome] = {}
        self._earlier: dict[TrialKey, Outcome] = {}  # of this same code, journalled or stored
        self._stored: AgentTrials | None = None
        self._stored_is_valid = False
        self._folder: Folder | None = None
        self._journal: Journal | None = None
        self._has_failed = False
        self.remaining = seeds * sum(len(problem.sizes) for problem in problems)

    def open(self, folder: Folder, lane: Lane, resume: bool) -> None:
        """Look at what `folder` holds of this agent, and start its journal there."""
        self._folder = folder
        name = self.entrant.name
        stored = self._stored = folder.read_agent(name, damaged_ok=True)
        if stored is not None:
            self._check_same_agent(stored)
        if self.entrant.spec is None:
            return  # nothing could tell a later run that it has the same agent
        attempts = read_attempts(folder.journal_path(name))
        valid = [attempt for attempt in attempts if self._still_valid(attempt, lane)]
        if stored is not None:
            finished = Attempt(stored.identity, stored.sources, dict(stored.outcomes()))
            self._stored_is_valid = self._still_valid(finished, lane)
            if self._stored_is_valid:
                valid.append(finished)
        for attempt in valid:
            self._sources |= attempt.sources
            # Failures run again: the cause may have been the machine or the timeout.
            self._earlier |= {key: each for key, each in attempt.outcomes.items() if not each.error}
        if resume:
            self._outcomes |= self._earlier
            self.remaining = sum(1 for _ in self.pending())
        settings = [problem.setting for problem in self._problems]
        self._journal = Journal(folder.journal_path(name), self._identity, settings)
        self._journal.add_sources(self._sources)

    def pending(self) -> Iterator[Trial]:
        for problem in self._problems:
            for seed in range(self._seeds):
                for episodes in problem.sizes:
                    if (problem.setting, episodes, seed) not in self._outcomes:
                        yield Trial(self.entrant, problem, episodes, seed)

    def record(self, trial: Trial, report: Report) -> None:
        self._note_sources(report.sources)
        key = TrialKey(trial.problem.setting, trial.episodes, trial.seed)
        self._outcomes[key] = report.outcome
        self.remaining -= 1
        if self._journal:
            self._journal.add_trial(key, report.outcome)
        if report.outcome.error and not self._has_failed:
            self._has_failed = True
            log.warning(
                "%s failed on %s with %d episodes and seed %d. Failed trials score 0.\n%s",
                *(self.entrant.name, key.setting.id, key.episodes, key.seed),
                report.details or report.outcome.error,
            )

    def finish(self) -> AgentTrials:
        """This run's trials, which are stored now if there is a folder."""
        blocks = {
            problem.setting: Block.gather(
                problem.setting, problem.sizes, self._seeds, self._outcomes
            )
            for problem in self._problems
        }
        trials = AgentTrials(self.entrant.name, self._identity, self._sources, blocks)
        if self._folder:
            self._store(self._folder, trials)
        return trials

    def close(self) -> None:
        if self._journal:
            self._journal.close()

    def _store(self, folder: Folder, trials: AgentTrials) -> None:
        older = self._stored.blocks if self._stored and self._stored_is_valid else {}
        ids = {setting.id for setting in trials.blocks}
        others = {setting: block for setting, block in older.items() if setting.id not in ids}
        trials = replace(trials, blocks=others | trials.blocks)
        folder.write_agent(trials)
        keys = dict(trials.outcomes()).keys()
        spare = {key: each for key, each in self._earlier.items() if key not in keys}
        if self._journal:
            self._journal.reduce_to(Attempt(self._identity, self._sources, spare))
        if self._stored and (dropped := len(dict(self._stored.outcomes()).keys() - keys)):
            why = "They were not known to be of this code"
            fate = "A larger run with --resume gets them back" if self._stored_is_valid else why
            log.warning("%s: this run replaces %d other trials. %s.", trials.name, dropped, fate)

    def _still_valid(self, attempt: Attempt, lane: Lane) -> bool:
        assert self.entrant.spec
        # The path to the file depends on where a run starts; its checksum says if it is the same.
        return (
            f"/{attempt.identity['spec']}".endswith(f"/{self.entrant.spec.name}")
            and attempt.identity | {"spec": None} == self._identity | {"spec": None}
            and self._loaded.items() <= attempt.sources.items()
            and lane.ask(self.entrant, "sources_hold", attempt.sources)
        )

    def _check_same_agent(self, stored: AgentTrials) -> None:
        """Two files of one name in different folders must not overwrite each other's trials."""
        spec = stored.identity["spec"]
        same_code = self._loaded.items() <= stored.sources.items()
        if spec != self._identity["spec"] and not same_code and not self.entrant.named_by_user:
            raise BenchError(
                f"The results folder holds another agent called {stored.name!r}, from "
                f"{spec or 'memory'}. {RENAME} Giving this name explicitly replaces it."
            )

    def _note_sources(self, sources: dict[str, str]) -> None:
        for module, checksum in sources.items():
            if self._sources.get(module, checksum) != checksum:
                raise BenchError(
                    f"{self.entrant.name}: the code of {module} changed during the run, or differs "
                    "between machines, so its trials would mix two versions. Run it again."
                )
        if new := {module: sources[module] for module in sources.keys() - self._sources.keys()}:
            self._sources |= new
            if self._journal:
                self._journal.add_sources(new)
