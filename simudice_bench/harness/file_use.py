"""Files are the one channel between trials that a fork leaves open, so their use is recorded."""

import hashlib
import os
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from simudice_bench.methods.user_code import is_users

# What the system and the libraries keep for themselves, such as compiled kernels and font lists.
_NOT_THE_METHODS = re.compile(
    r"^/(proc|sys|dev(?!/shm)|etc|usr/(local/)?(lib|share))/|\.(dist|egg)-info/|\.nb[ic]$"
    r"|/(__pycache__|torchinductor[^/]*|\.triton|\.nv)/|/fontlist-[^/]*$|/matplotlibrc$"
)
_BYTECODE = re.compile(r"__pycache__[/\\]([^/\\.]+)\.[^/\\]+\.pyc$")  # stands for its source


@dataclass
class FileUse:
    read: set[Path] = field(default_factory=set)  # with contents from before
    written: set[Path] = field(default_factory=set)
    replaced: set[Path] = field(default_factory=set)  # written from the start
    read_back: set[Path] = field(default_factory=set)  # after it was replaced
    held: set[Path] = field(default_factory=set)  # opened for both reading and writing


class FileWatch:
    """Records the files that a method opens from Python."""

    def __init__(self, caches: tuple[Path, ...]) -> None:
        self.package: Path | None = None  # the method's own, whose files count even if installed
        self.inputs: dict[Path, str] = {}  # the checksums of what its imports read
        self._caches = caches
        # A file, so that the processes which a trial forks can add to it.
        self._opened = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._made: set[Path] = set()  # on import, and so made again by every other host
        self._held: dict[Path, float] = {}  # since the import, which ended at this time
        sys.addaudithook(self._hear)

    @contextmanager
    def recording(self) -> Iterator[FileUse]:
        self._opened.truncate(self._opened.seek(0))
        yield (use := FileUse())
        self._opened.seek(0)
        for entry in dict.fromkeys(self._opened.read().split(b"\0")[:-1]):
            number, _, path = os.fsdecode(entry).partition(" ")
            flags, named = int(number), Path(_BYTECODE.sub(r"\1.py", path))
            # A link counts beside its target, since it may later be pointed elsewhere.
            for file in {named, named.resolve()} if self._counts(named.resolve()) else ():
                if not flags & (os.O_WRONLY | os.O_TRUNC):
                    (use.read_back if file in use.replaced else use.read).add(file)
                if flags & os.O_TRUNC:
                    use.replaced.add(file)
                if flags & (os.O_WRONLY | os.O_TRUNC):
                    use.written.add(file)
                if flags & os.O_RDWR:
                    use.held.add(file)

    @contextmanager
    def importing(self) -> Iterator[None]:
        with self.recording() as use:
            yield
        self._made |= use.replaced
        self._held |= dict.fromkeys(use.held, time.time())
        self.inputs |= checksums((use.read | use.read_back) - use.held - self.inputs.keys())

    def complete(self, use: FileUse, run_began: float) -> dict[Path, str]:
        """Add what a trial's own record lacks, and return the checksums of its inputs."""
        # Writes by compiled code, or through a file that is held, show only in its time of change.
        data = {file for file in use.read - self._made if file.suffix != ".py"}
        for file, since in (dict.fromkeys(data, run_began) | self._held).items():
            if file.is_file() and since < file.stat().st_mtime <= time.time():
                use.written.add(file)
        inputs = checksums((use.read | self._held.keys()) - use.written) | self.inputs
        use.read |= {file for file in (*self.inputs, *self._held) if file.suffix != ".py"}
        return inputs

    def is_own(self, file: Path) -> bool:
        return is_users(file) or bool(self.package and file.is_relative_to(self.package))

    def _counts(self, file: Path) -> bool:
        if _NOT_THE_METHODS.search(file.as_posix()) or any(map(file.is_relative_to, self._caches)):
            return False
        return self.is_own(file)

    def _hear(self, event: str, arguments: tuple) -> None:
        if event == "open":
            self._note(arguments[0], arguments[2])
        elif event == "import":  # it names a file only for a compiled extension
            self._note(arguments[1], os.O_RDONLY)
        elif event == "sqlite3.connect":
            name = os.fsdecode(arguments[0])
            self._note(
                unquote(urlsplit(name).path) if name.startswith("file:") else name, os.O_RDWR
            )
        elif event == "os.rename":
            self._note(arguments[0], os.O_RDONLY)
            self._note(arguments[1], os.O_WRONLY | os.O_TRUNC)

    def _note(self, file: object, flags: int) -> None:
        if isinstance(file, str | bytes | os.PathLike):
            path = os.path.abspath(os.fsdecode(file))  # noqa: PTH100
            is_new = flags & (os.O_WRONLY | os.O_RDWR) and not os.path.exists(path)  # noqa: PTH110
            if is_new or os.path.isfile(path):  # noqa: PTH113
                flags |= os.O_TRUNC if is_new else 0
                self._opened.write(os.fsencode(f"{flags} {path}\0"))


def checksums(files: set[Path]) -> dict[Path, str]:
    """Hash those that exist. Large weights that every trial reads are hashed only once."""
    found = {}
    for file in filter(Path.is_file, files):
        status = file.stat()
        hash_file = _hash_file if status.st_size > 1_000_000 else _hash_file.__wrapped__
        found[file] = hash_file(file, status.st_mtime_ns)
    return found


@lru_cache(maxsize=1_000)
def _hash_file(file: Path, modified: int) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
