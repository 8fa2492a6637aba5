"""A method's own modules and files: their checksums, and its code for a cluster."""

import ast
import hashlib
import os
import re
import sys
import sysconfig
from contextlib import suppress
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from simudice_bench.harness.specs import OUR_PACKAGES

FILE = "file:"  # starts the name of an input that is not a module
# What libraries and the system keep for themselves.
_NOT_INPUTS = re.compile(
    r"^/(proc|sys|dev|etc|usr/(local/)?(lib|share))/|/(\.cache|\.triton|\.nv|__pycache__)/"
    r"|/torchinductor|-info/|/simudice_(bench|agents)/"
)


def module_file(module: object) -> Path | None:
    # Not getattr, which would set off a lazily loaded module.
    file = object.__getattribute__(module, "__dict__").get("__file__") if _real(module) else None
    return Path(file) if isinstance(file, str) and Path(file).is_absolute() else None


def _real(module: object) -> bool:
    return issubclass(type(module), ModuleType)


def is_local(name: str, file: Path) -> bool:
    """Whether a module is the user's: not of Python, of an installed package or of this one."""
    installed = {"site-packages", "dist-packages"} & set(file.parts)
    return not (
        installed or name.partition(".")[0] in OUR_PACKAGES or file.is_relative_to(_stdlib())
    )


@cache
def _stdlib() -> Path:
    return Path(sysconfig.__file__.partition("sysconfig")[0])


def import_root(name: str, file: Path) -> Path:
    """The folder on `sys.path` through which a module is imported."""
    return file.parents[name.count(".") + (file.name == "__init__.py")]


def file_checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def pickle_checksum(pickled: bytes) -> str:
    """Without the random ids that cloudpickle gives classes."""
    return hashlib.sha256(re.sub(rb"\x8c [0-9a-f]{32}", b"", pickled)).hexdigest()


@lru_cache(maxsize=1_000)
def _large_file_checksum(file: Path, size: int, modified: int) -> str:
    return file_checksum(file)


@cache
def built_in_inputs(module: ModuleType) -> dict[str, str]:
    """Found by reading imports, since built-in methods share a worker and so its modules."""
    file = Path(str(module.__file__))
    root = import_root(module.__name__, file)
    package = module.__name__.split(".")[: 1 + module.__name__.startswith(OUR_PACKAGES[0])]
    names = bundle(root, [file], "/".join(package))
    return {
        name.removesuffix(".py").replace("/", "."): file_checksum(root / name) for name in names
    }


class FileUse(NamedTuple):
    read: dict[str, str]  # checksums of those that it read before any write of its own
    written: set[str]


class Watch:
    """Notices a method's modules as they are imported, and the files that it opens from Python."""

    def __init__(self) -> None:
        self.modules: dict[str, str] = {}  # checksums by name
        self._package, self._root = "", Path.cwd()
        self._seen: set[str] = set()
        self._opened: dict[str, tuple[bool, bool]] = {}  # whether read first, whether written
        sys.addaudithook(self._hear)

    def centre_on(self, module: ModuleType) -> None:
        """Its package counts as the method's even if installed, and files are named from it."""
        self._package = module.__name__.partition(".")[0]
        self._root = (module_file(module) or self._root / "_").parent

    def note_modules(self) -> bool:
        """Whether any of the method's were imported since the last call."""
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
        self.modules |= new
        return bool(new)

    def forget_modules(self) -> list[str]:
        """Make the next import of each run it again. Gives their names."""
        for name in self.modules:
            sys.modules.pop(name, None)
        self._seen = set()
        return list(self.modules)

    def file_use(self) -> FileUse:
        """Since the last call."""
        use, opened = FileUse({}, set()), self._opened.copy()
        code = {module_file(sys.modules.get(name)) for name in self.modules} if opened else set()
        for text, (read, written) in opened.items():
            file = Path(text)
            if file in code or _NOT_INPUTS.search(file.as_posix()) or not is_local("", file):
                continue
            if file.is_file():
                name = FILE + relative_path(file, self._root)
                use.read.update({name: _current(file)} if read else {})
                use.written.update([name] * written)
        self._opened = {}
        return use

    def checksum_now(self, name: str) -> str | None:
        """Of a file, or of what importing a module would run, if it can be found."""
        with suppress(Exception):  # finding a submodule runs the user's package
            if name.startswith(FILE):
                return file_checksum(self._root / name.removeprefix(FILE))
            if file := module_file(sys.modules.get(name)):
                return file_checksum(file)
            if (spec := find_spec(name)) and spec.origin:
                return file_checksum(Path(spec.origin))
        return None

    def _hear(self, event: str, arguments: tuple) -> None:
        if event == "open":
            path, _, flags = arguments
        elif event == "os.rename":
            path, flags = arguments[1], os.O_WRONLY
        else:
            return
        if isinstance(path, str | bytes | os.PathLike):
            path = os.path.abspath(os.fsdecode(path))  # noqa: PTH100
            read, written = self._opened.get(path, (not flags & (os.O_WRONLY | os.O_TRUNC), False))
            self._opened[path] = read, written or bool(flags & (os.O_WRONLY | os.O_RDWR))


def _current(file: Path) -> str:
    """Weights that every trial reads are not hashed every time."""
    status = file.stat()
    if status.st_size < 1_000_000:
        return file_checksum(file)
    return _large_file_checksum(file, status.st_size, status.st_mtime_ns)


def relative_path(path: Path, start: Path) -> str:
    """So that no home folder shows in results. Between two drives there is no such path."""
    return Path(os.path.relpath(path, start) if path.anchor == start.anchor else path).as_posix()


def bundle(root: Path, files: list[Path], package: str = "") -> dict[str, bytes]:
    """`files` and every neighbour under `root` that they import anywhere, by relative path.

    With `package`, only the files in that folder of `root`.
    """
    contents: dict[str, bytes] = {}
    pending = [file for file in files if file.is_relative_to(root)]
    while pending:
        file = pending.pop()
        relative = file.relative_to(root)
        if relative.as_posix() in contents or not (
            file.is_relative_to(root / package) and file.is_file()
        ):
            continue
        source = contents[relative.as_posix()] = file.read_bytes()
        for name in _imported_names(source, relative.parent.parts):
            for base in {root, file.parent}:
                for depth in range(1, len(name) + 1):
                    module = base.joinpath(*name[:depth])
                    pending += [module.with_suffix(".py"), module / "__init__.py"]
        pending += [root / folder / "__init__.py" for folder in relative.parents[:-1]]
    return contents


def _imported_names(source: bytes, package: tuple[str, ...]) -> list[list[str]]:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # a compiled extension, or a file that is never run
        return []
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parent = list(package[: len(package) + 1 - node.level]) if node.level else []
            parent += node.module.split(".") if node.module else []
            names += [[*parent, alias.name] for alias in node.names]
    return names
