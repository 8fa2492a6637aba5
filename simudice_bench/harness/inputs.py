"""A method's own modules and files: which they are, and their checksums."""

import ast
import hashlib
import os
import re
import sys
from functools import cache
from pathlib import Path
from types import ModuleType

from simudice_bench.harness.specs import OUR_PACKAGES


def module_file(module: object) -> Path | None:
    # Not getattr, which would set off a lazily loaded module.
    file = object.__getattribute__(module, "__dict__").get("__file__") if _real(module) else None
    return Path(file) if isinstance(file, str) and Path(file).is_absolute() else None


def _real(module: object) -> bool:
    return issubclass(type(module), ModuleType)


def is_local(name: str, file: Path) -> bool:
    """Whether a module is the user's: not of Python, of an installed package or of this one."""
    installed = {"site-packages", "dist-packages"} & set(file.parts)
    standard = any(map(file.is_relative_to, _standard_folders()))
    return not (installed or standard or name.partition(".")[0] in OUR_PACKAGES)


@cache
def _standard_folders() -> tuple[Path, Path]:
    """Windows keeps the standard library's compiled modules beside it."""
    return Path(os.__file__).parent, Path(sys.base_prefix, "DLLs")


def import_root(name: str, file: Path) -> Path:
    """The folder on `sys.path` through which a module is imported."""
    return file.parents[name.count(".") + (file.name == "__init__.py")]


def file_checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def pickle_checksum(pickled: bytes) -> str:
    """Without the random ids that cloudpickle gives type variables."""
    return hashlib.sha256(re.sub(rb"\x8c [0-9a-f]{32}", b"", pickled)).hexdigest()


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


@cache  # the built-in methods import much the same files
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
