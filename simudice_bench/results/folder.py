"""Several runs may share a results folder, and a kill cannot corrupt it."""

import hashlib
import logging
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from simudice_bench.errors import BenchError
from simudice_bench.files import write_atomically
from simudice_bench.results.file_pairs import current_pair, file_stem, pair_stems, write_pair
from simudice_bench.results.trial_files import file_texts, read_trials
from simudice_bench.results.trials import MethodTrials, Schema, all_match, successes

MARKER = "simudice-bench.txt"
_MARKER_TEXT = "simudice-bench made this folder, and rewrites the pages in it.\n"
_LISTED = re.compile(r"^([0-9a-f]{16}) ((?:[\w-]+/)?[\w.-]+)$", re.MULTILINE)
log = logging.getLogger("simudice_bench")


class Folder:
    def __init__(self, path: str | os.PathLike) -> None:
        if not isinstance(path, str | os.PathLike):
            raise BenchError(f"A results folder is given by its path, not {path!r}.")
        self.path = Path(path).expanduser()
        self._progress = self.path / ".progress"

    def check_ours(self) -> None:
        """Refuse a folder with someone else's files, which the pages could overwrite."""
        if not self.path.exists():
            return
        if not self.path.is_dir():
            raise BenchError(f"{self.path} is a file. Give a folder for the results.")
        occupied = any(entry.name != ".DS_Store" for entry in self.path.iterdir())
        if occupied and not (self.path / MARKER).exists():
            raise BenchError(
                f"{self.path} is not empty, and simudice-bench did not create it (it has no "
                f"{MARKER}). Give a new or empty folder."
            )

    def claim(self) -> None:
        """Make the folder ours. The marker comes first, so that a second run sees it."""
        self.check_ours()
        self.path.mkdir(parents=True, exist_ok=True)
        if not (self.path / MARKER).exists():
            (self.path / MARKER).write_bytes(_MARKER_TEXT.encode())
        self._progress.mkdir(exist_ok=True)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs from writing. A folder that cannot be written needs no lock."""
        writable = self._progress.is_dir() and os.access(self._progress, os.W_OK)
        # One lock for each folder, however it is reached: it may also be the published one.
        path = self._progress.resolve() / "folder.lock"
        with FileLock(path, is_singleton=True) if writable else nullcontext():
            yield

    @contextmanager
    def reserve(self, schema: Schema, names: list[str]) -> Iterator[None]:
        """Hold these methods for one run. Another run of any of them waits."""
        with ExitStack() as stack:
            for name in sorted(names):
                lock = FileLock(self.journal_path(schema, name).with_suffix(".running"))
                try:
                    stack.enter_context(lock.acquire(timeout=0))
                except Timeout:
                    log.warning("Waiting for another run of %s in %s.", name, self.path)
                    stack.enter_context(lock)
            yield

    def journal_path(self, schema: Schema, name: str) -> Path:
        return self._progress / f"{file_stem(schema.folder)}.{file_stem(name)}.jsonl"

    def write(self, trials: MethodTrials) -> None:
        place = self.path / trials.schema.folder
        with self.locked():
            write_pair(place, file_stem(trials.name), *file_texts(trials))

    def read(self, schema: Schema, name: str) -> MethodTrials | None:
        return next(iter(self.read_all(schema, [name])), None)

    def read_all(self, schema: Schema, names: list[str] | None = None) -> list[MethodTrials]:
        place = self.path / schema.folder
        wanted = None if names is None else set(map(file_stem, names))
        with self.locked():
            stems = [stem for stem in pair_stems(place) if wanted is None or stem in wanted]
            found = {stem: read_trials(*current_pair(place, stem), schema) for stem in stems}
        for stem, trials in found.items():
            if stem != (expected := file_stem(trials.name)):
                raise BenchError(
                    f"{place / stem}.json holds {trials.name!r}, whose files are called "
                    f"{expected}. Rename them, or move them out of the folder."
                )
        return list(found.values())

    def replace(self, stored: MethodTrials | None, new: MethodTrials) -> None:
        """Write a method's trials. Those that it had are kept apart, if any would be lost."""
        with self.locked():
            if stored and (reason := _loss(stored, new)):
                place = self._set_aside(stored, is_older=_release(stored) != _release(new))
                log.warning(
                    "%s: the stored trials %s, so they are now %s.", new.name, reason, place
                )
            self.write(new)

    def _set_aside(self, trials: MethodTrials, is_older: bool) -> str:
        renamed = replace(trials, name=f"{trials.name} ({_release(trials)})")
        if is_older and not self.read(trials.schema, renamed.name):
            self.write(renamed)
            return f"under the name {renamed.name!r}"
        record = f"{trials.schema.folder}/{file_stem(trials.name)}.json"
        spares = (Folder(self.path / "replaced" / str(number)) for number in count(1))
        spare = next(each for each in spares if not (each.path / record).exists())
        spare.claim()
        spare.write(trials)
        return f"in the results folder {spare.path}"

    def write_derived(self, files: Mapping[str, str]) -> None:
        """Write the pages, plots and tables, by their paths in the folder.

        The marker lists them. One of the last list that is no longer among them is deleted,
        unless someone has changed it.
        """
        contents = {name: text.encode() for name, text in files.items()}
        with self.locked():
            listed = (self.path / MARKER).read_text("utf-8", errors="replace")
            for name, content in contents.items():
                write_atomically(self.path / name, content)
            for checksum, name in _LISTED.findall(listed):
                old = self.path / name
                if name not in files and old.is_file() and _checksum(old.read_bytes()) == checksum:
                    old.unlink()
            lines = [f"{_checksum(contents[name])} {name}\n" for name in sorted(contents)]
            write_atomically(self.path / MARKER, _MARKER_TEXT + "".join(lines))


def _loss(stored: MethodTrials, new: MethodTrials) -> str:
    old, now = stored.outcomes(), new.outcomes()
    if old.keys() - now.keys():
        return "are not known to be of this code, data and these versions"
    if successes(old).keys() - successes(now).keys():
        return "succeeded where this run's failed"
    if _release(stored) != _release(new) and not all_match(old, now):
        return "differ from this release's"
    return ""


def _release(trials: MethodTrials) -> str | None:
    return trials.identity["versions"].get("simudice-bench")


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
