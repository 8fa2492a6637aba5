"""A results folder, which several runs may share and a kill cannot corrupt."""

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock, Timeout

from simudice_bench.errors import BenchError
from simudice_bench.results.file_pairs import current_pair, pair_stems, write_pair
from simudice_bench.results.text import file_stem
from simudice_bench.results.trial_files import NewerFormat, read_trials, record_json, trials_csv
from simudice_bench.results.trials import AgentTrials

MARKER = "simudice-bench.txt"
_MARKER_TEXT = "simudice-bench made this folder, and rewrites the pages in it.\n"
log = logging.getLogger("simudice_bench")


class Folder:
    def __init__(self, path: str | os.PathLike) -> None:
        if not isinstance(path, str | os.PathLike):
            raise BenchError(f"A results folder is given by its path, not {path!r}.")
        self.path = Path(path).expanduser()
        self._trials, self._progress = self.path / "trials", self.path / ".progress"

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
    def reserve(self, names: list[str]) -> Iterator[None]:
        """Hold these agents for one run. Another run of any of them waits."""
        with ExitStack() as stack:
            for name in sorted(names):
                lock = FileLock(self.journal_path(name).with_suffix(".running"))
                try:
                    stack.enter_context(lock.acquire(timeout=0))
                except Timeout:
                    log.warning("Waiting for another run of %s in %s.", name, self.path)
                    stack.enter_context(lock)
            yield

    def journal_path(self, name: str) -> Path:
        return self._progress / f"{file_stem(name)}.jsonl"

    def write_agent(self, agent: AgentTrials) -> None:
        with self.locked():
            write_pair(self._trials, file_stem(agent.name), record_json(agent), trials_csv(agent))

    def read_agent(self, name: str, *, damaged_ok: bool = False) -> AgentTrials | None:
        with self.locked():
            record, table = current_pair(self._trials, file_stem(name))
            try:
                return read_trials(record, table) if record.exists() else None
            except BenchError as error:
                if damaged_ok and not isinstance(error, NewerFormat):
                    return None
                raise

    def read_agents(self, leaving_out: Iterable[str] = ()) -> list[AgentTrials]:
        with self.locked():
            skipped = set(map(file_stem, leaving_out))
            stems = [stem for stem in pair_stems(self._trials) if stem not in skipped]
            agents = {stem: read_trials(*current_pair(self._trials, stem)) for stem in stems}
        for stem, agent in agents.items():
            if stem != (expected := file_stem(agent.name)):
                raise BenchError(
                    f"{self._trials / stem}.json holds {agent.name!r}, whose files are called "
                    f"{expected}. Rename them, or move them out of the folder."
                )
        return list(agents.values())
