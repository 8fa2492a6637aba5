"""Finding out whether trials depend on one another in a way that importing anew does not undo."""

import filecmp
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from simudice_bench.harness.refitting import MOST_REFITS
from simudice_bench.harness.track import Trial
from simudice_bench.harness.watch import Notes
from simudice_bench.results.trials import DatasetKey

TRIALS_A_REFIT = 30


class Witnesses:
    """The finished trials that would show a leak best.

    A late trial on few episodes has the most to gain from the others' data. On many episodes, a
    clean method and a leaking one may well find the same policy.
    """

    def __init__(self) -> None:
        self._first: list[Trial] = []
        self._late: dict[DatasetKey, Trial] = {}
        self._count = 0

    def add(self, trial: Trial) -> None:
        self._count += 1
        if not self._first:
            self._first = [trial]
        elif trial.key.episodes <= self._late.get(trial.key.dataset, trial).key.episodes:
            self._late[trial.key.dataset] = trial

    def in_new_order(self) -> list[Trial]:
        """A late one first, where nothing has run before it, and the first one last."""
        count = min(max(1, self._count // TRIALS_A_REFIT), MOST_REFITS - 1)
        return [*reversed(self._late.values())][:count] + self._first


class SharedFiles:
    """Which files a method's trials wrote, and which they read."""

    def __init__(self) -> None:
        self.written: set[str] = set()
        self.rewritten: set[str] = set()  # read and then written, by one trial
        self._created: dict[str, Path] = {}
        self._readers: dict[str, Trial] = {}  # the first trial that only read it
        self._read_back: dict[str, set[int]] = defaultdict(set)  # in which workers

    def add(self, trial: Trial, notes: Notes) -> None:
        self.written |= notes.written
        self.rewritten |= notes.written & notes.inputs.keys()
        self._created |= notes.created
        for name in notes.read_back:
            self._read_back[name].add(notes.worker)
        for name in notes.inputs.keys() - notes.written:
            self._readers.setdefault(name, trial)

    def passed_on(self, run_anew: Callable[[list[Trial]], object]) -> str | None:
        """A file that took one trial's data to another."""
        read_by = defaultdict(list)
        for name in sorted(self.written & self._readers.keys()):
            read_by[self._readers[name]].append(name)
        for reader, names in read_by.items():
            if not self._made_alike(names, reader, run_anew):
                return names[0]
        return None

    def raced_for(self) -> str | None:
        """A scratch file, such as a checkpoint, that several workers wrote and then read."""
        several = {name for name, workers in self._read_back.items() if len(workers) > 1}
        return min(several - self._readers.keys(), default=None)

    def _made_alike(
        self, names: list[str], reader: Trial, run_anew: Callable[[list[Trial]], object]
    ) -> bool:
        """Whether the reader, without these files, makes the same ones: a download, say.

        Only files that this run's trials created are moved, and they are put back.
        """
        files = [self._created[name] for name in names if name in self._created]
        spares = [file.with_name(f".{file.name}.first") for file in files]
        if len(files) < len(names):
            return False
        try:
            with ExitStack() as stack:
                for file, spare in zip(files, spares, strict=True):
                    stack.callback(file.replace(spare).replace, file)
                run_anew([reader])
                return all(filecmp.cmp(a, b, False) for a, b in zip(files, spares, strict=True))
        except OSError:  # not made again, or on another machine
            return False
