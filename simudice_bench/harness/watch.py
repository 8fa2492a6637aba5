"""What a method does in its worker besides answering: the modules that it imports and changes, and
the files that it opens from Python."""

import os
import re
import sys
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from simudice_bench.harness.inputs import file_checksum, is_local, module_file, relative_path
from simudice_bench.harness.state import state_of

FILE = "file:"  # starts the name of an input that is not a module
# What libraries and the system keep for themselves.
_NOT_INPUTS = re.compile(
    r"^/(proc|sys|dev|etc|usr/(local/)?(lib|share))/|\.(dist|egg)-info/|/torchinductor"
    r"|/(\.cache|Library/Caches|\.triton|\.nv|__pycache__|simudice_bench|simudice_agents)/"
)


@dataclass
class Notes:
    """Of one trial. A file is named from the method's folder."""

    traceback: str = ""  # of its first failure
    left_state: str = ""  # a global that it changed
    inputs: dict[str, str] = field(default_factory=dict)  # checksums of modules and of files read
    written: set[str] = field(default_factory=set)
    created: dict[str, Path] = field(default_factory=dict)
    read_back: set[str] = field(default_factory=set)  # after it wrote all of the file itself
    worker: int = field(default_factory=os.getpid)


class Watch:
    def __init__(self) -> None:
        self._modules: dict[str, str] = {}  # the method's, with their checksums
        self._read_on_import: dict[str, str] = {}
        self._state: dict[str, bytes] = {}
        self._package, self._root = "", Path.cwd()
        self._seen: set[str] = set()  # all modules
        self._uses: dict[str, set[str]] = defaultdict(set)  # of each file, since the last look
        sys.addaudithook(self._hear)

    def centre_on(self, module: ModuleType) -> None:
        """Its package counts as the method's even if installed, and files are named from it."""
        self._package = module.__name__.partition(".")[0]
        self._root = (module_file(module) or self._root / "_").parent

    def settle(self) -> None:
        """After importing. What the modules have read is an input of every trial."""
        self.inspect(notes := Notes())
        read = {name: each for name, each in notes.inputs.items() if name.startswith(FILE)}
        self._read_on_import = {name: read[name] for name in read.keys() - notes.written}

    def inspect(self, notes: Notes) -> bool:
        """Add what happened since the last look. Says whether the method's modules changed."""
        imported = self._note_modules()
        old, self._state = self._state, state_of(self._modules)
        notes.inputs = self._modules | self._read_on_import | notes.inputs
        self._note_files(notes)
        if imported:  # the call may have changed a new module already
            return True
        if old == self._state:
            return False
        notes.left_state = min(name for name, _ in old.items() ^ self._state.items())
        return True

    def forget_modules(self) -> list[str]:
        """Make the next import of each run it again. Gives their names."""
        for name in self._modules:
            sys.modules.pop(name, None)
        self._seen = set()
        return list(self._modules)

    def inputs_hold(self, recorded: dict[str, str]) -> bool:
        """Whether each of these modules and files still has the same contents."""
        holds = all(self._checksum_now(name) == old for name, old in recorded.items())
        self._uses.clear()  # it was not the method that read them
        return holds

    def _checksum_now(self, name: str) -> str | None:
        with suppress(Exception):  # finding a submodule runs the user's package
            if name.startswith(FILE):
                return file_checksum(self._root / name.removeprefix(FILE))
            if file := module_file(sys.modules.get(name)):
                return file_checksum(file)
            if (spec := find_spec(name)) and spec.origin:
                return file_checksum(Path(spec.origin))
        return None

    def _note_modules(self) -> bool:
        if len(sys.modules) == len(self._seen):
            return False
        modules = sys.modules.copy()
        names, self._seen = modules.keys() - self._seen, set(modules)
        new = {
            name: file_checksum(file)
            for name in names
            if (file := module_file(modules[name]))
            and (is_local(name, file) or name.partition(".")[0] == self._package)
            and file.is_file()
        }
        self._modules |= new
        return bool(new)

    def _note_files(self, notes: Notes) -> None:
        opened = self._uses.copy()
        code = {module_file(sys.modules.get(name)) for name in self._modules} if opened else ()
        for text, uses in opened.items():
            file = Path(text)
            if file in code or _NOT_INPUTS.search(file.as_posix()) or not is_local("", file):
                continue
            name = FILE + relative_path(file, self._root)
            if "read back" in uses:
                notes.read_back.add(name)
            if not file.is_file():
                continue
            if "read" in uses:
                notes.inputs[name] = _checksum(file)
            if "written" in uses:
                notes.written.add(name)
            if "created" in uses:
                notes.created[name] = file
        self._uses.clear()

    def _hear(self, event: str, arguments: tuple) -> None:
        """Python calls this just before it opens or renames a file."""
        if event == "open":
            path, _, flags = arguments
        elif event == "os.rename":
            path, flags = arguments[1], os.O_WRONLY | os.O_TRUNC
        else:
            return
        if not isinstance(path, str | bytes | os.PathLike):
            return
        path = os.path.abspath(os.fsdecode(path))  # noqa: PTH100
        uses, exists = self._uses[path], os.path.exists(path)  # noqa: PTH110
        may_read = exists and not flags & (os.O_WRONLY | os.O_TRUNC | os.O_APPEND)
        if may_read and "written" not in uses:
            uses.add("read")
        if flags & (os.O_WRONLY | os.O_RDWR):
            uses.add("written")
            uses.update(["emptied"] * bool(flags & os.O_TRUNC), ["created"] * (not exists))
        elif "emptied" in uses:
            uses.add("read back")


def _checksum(file: Path) -> str:
    """Weights that every trial reads are not hashed every time."""
    status = file.stat()
    if status.st_size < 1_000_000:
        return file_checksum(file)
    return _large_file_checksum(file, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=1_000)
def _large_file_checksum(file: Path, size: int, modified: int) -> str:
    return file_checksum(file)
