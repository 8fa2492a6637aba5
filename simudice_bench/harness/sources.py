"""An agent's own source files: their checksums for `--resume`, their contents for a cluster."""

import ast
import hashlib
import sys
import sysconfig
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

_OURS = ("simudice_bench", "simudice_agents")


def module_file(module: object) -> Path | None:
    # Not getattr, which would set off a lazily loaded module.
    file = object.__getattribute__(module, "__dict__").get("__file__") if _real(module) else None
    return Path(file) if isinstance(file, str) and Path(file).is_absolute() else None


def _real(module: object) -> bool:
    return issubclass(type(module), ModuleType)


def is_local(name: str, file: Path) -> bool:
    """Whether a module is the user's: not of Python, of an installed package or of this one."""
    installed = {"site-packages", "dist-packages"} & set(file.parts)
    return not (installed or name.partition(".")[0] in _OURS or file.is_relative_to(_stdlib()))


@cache
def _stdlib() -> Path:
    return Path(sysconfig.__file__.partition("sysconfig")[0])


def import_root(name: str, file: Path) -> Path:
    """The folder on `sys.path` through which a module is imported."""
    return file.parents[name.count(".") + (file.name == "__init__.py")]


def file_checksum(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def built_in_sources(module: ModuleType) -> dict[str, str]:
    """Found by reading imports, since built-in agents share a worker and so its modules."""
    file = Path(str(module.__file__))
    root = import_root(module.__name__, file)
    names = bundle(root, [file], str(module.__package__))
    return {
        name.removesuffix(".py").replace("/", "."): file_checksum(root / name) for name in names
    }


class SourceWatch:
    """Notices the agent's modules as they are imported, also in the middle of a fit."""

    def __init__(self, package: str) -> None:
        self._package = package  # counts as the agent's even if it is installed
        self._seen: set[str] = set()

    def new_sources(self) -> dict[str, str]:
        """Checksums, by module name, of those imported since the last call."""
        if len(sys.modules) == len(self._seen):
            return {}
        modules = sys.modules.copy()
        names, self._seen = modules.keys() - self._seen, set(modules)
        return {
            name: file_checksum(file)
            for name in names
            if (file := module_file(modules[name]))
            and (is_local(name, file) or name.partition(".")[0] == self._package)
            and file.is_file()
        }


def current_checksum(name: str) -> str | None:
    """The checksum of the file that importing `name` would run, if it can be found."""
    with suppress(Exception):  # finding a submodule runs the user's package
        if file := module_file(sys.modules.get(name)):
            return file_checksum(file)
        if (spec := find_spec(name)) and spec.origin:
            return file_checksum(Path(spec.origin))
    return None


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
