"""The one rule on files: a run stops when a trial reads a file that another trial wrote."""

import json
from collections import defaultdict
from collections.abc import Hashable
from pathlib import Path

from simudice_bench.errors import BenchError
from simudice_bench.files import relative_path, write_atomically
from simudice_bench.harness.file_use import FileUse
from simudice_bench.methods.method import Method
from simudice_bench.results.folder import Folder

TrialName = tuple[Method | None, Hashable]
# A file that stopped a run is remembered with its time of change, here and in the results folder.
# Otherwise the same call would next take it for an input.
_stopped: dict[str, int | None] = {}


class SharedFileError(BenchError):
    methods: set[Method | None]  # whose trials used the file


class SharedFiles:
    def __init__(self, folder: Folder | None) -> None:
        self._readers: dict[Path, set[TrialName]] = defaultdict(set)
        self._writers: dict[Path, set[TrialName]] = defaultdict(set)
        self._workers: dict[Path, set[Hashable]] = defaultdict(set)
        self._note = folder and folder.path / ".progress" / "shared-files.json"
        if self._note and self._note.exists():
            _stopped.update(json.loads(self._note.read_bytes()))
        for name, changed in _stopped.items():
            if _time_of_change(Path(name)) == changed:
                self._writers[Path(name)].add((None, "an earlier run"))

    def add(self, use: FileUse, trial: TrialName, worker: Hashable) -> None:
        for file in use.read:
            self._readers[file].add(trial)
        for file in use.written:
            self._writers[file].add(trial)
        for file in use.read_back:  # in between, a trial in another worker may have written it
            self._workers[file].add(worker)
        for file in sorted(use.read | use.written):
            readers, writers = self._readers.get(file), self._writers.get(file)
            is_passed_on = readers and writers and len(readers | writers) > 1
            if is_passed_on or len(self._workers.get(file, ())) > 1:
                raise self._stop(file, trial[0])

    def _stop(self, file: Path, method: Method | None) -> SharedFileError:
        written = {str(each): _time_of_change(each) for each in self._writers if each.is_file()}
        _stopped.update(written)
        if self._note:
            write_atomically(self._note, json.dumps(_stopped))
        name = relative_path(file, Path.cwd())
        error = SharedFileError(
            f"Trials of {method and method.name} read {name}, which was written during a run, so "
            "one may learn from another. No score was stored. If you edited it yourself, save it "
            "again and rerun. If trials write it, delete it, and then make what all need on import "
            "and scratch files with tempfile in each call. If it holds nothing from the data, "
            "declare it or its folder a cache with --cache PATH (cache= in Python)."
        )
        error.methods = {each for each, _ in self._readers[file] | self._writers[file]}
        return error


def _time_of_change(file: Path) -> int | None:
    return file.stat().st_mtime_ns if file.is_file() else None
