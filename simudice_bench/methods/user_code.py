"""Which modules are the user's own, and which files a cluster needs in order to import them."""

import ast
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from simudice_bench.files import write_atomically
from simudice_bench.methods.specs import OUR_PACKAGES


class Code(NamedTuple):
    root: Path  # the folder that the method is imported from
    file: Path  # the method's own
    files: dict[Path, bytes]

    @contextmanager
    def unpacked(self) -> Iterator[Path]:
        """Give a folder that has these files: their own, if this machine has it as it was sent."""
        if all(file.is_file() and file.read_bytes() == sent for file, sent in self.files.items()):
            yield self.root
            return
        with tempfile.TemporaryDirectory() as folder:
            for file, content in self.files.items():
                write_atomically(folder / file.relative_to(self.root), content)
            yield Path(folder).resolve()


def is_users(file: Path) -> bool:
    """Say whether a file is outside Python, the installed packages and this one."""
    is_installed = {"site-packages", "dist-packages"} & set(file.parts)
    return not (is_installed or any(map(file.is_relative_to, _other_folders())))


@cache
def our_folders() -> list[Path]:
    specs = filter(None, map(find_spec, OUR_PACKAGES))
    return [Path(str(spec.origin)).resolve().parent for spec in specs]


@cache
def _other_folders() -> list[Path]:
    """Windows keeps the standard library's compiled modules beside it."""
    return [*our_folders(), Path(os.__file__).resolve().parent, Path(sys.base_prefix, "DLLs")]


def user_modules(is_own: Callable[[Path], bool] = is_users) -> Iterator[ModuleType]:
    for name, module in sys.modules.copy().items():
        # Any other way to read an attribute would set off a lazily loaded module.
        names = object.__getattribute__(module, "__dict__") if type(module) is ModuleType else {}
        file = Path(names.get("__file__") or "")
        if names.get("__name__") == name and file.is_absolute() and is_own(file.resolve()):
            yield module


def import_root(module: ModuleType) -> Path:
    """Return the folder on `sys.path` through which a module is imported."""
    file = Path(str(module.__file__))
    depth = module.__name__.count(".") + (file.name == "__init__.py")
    return file.parents[min(depth, len(file.parents) - 1)]


def package_of(module: ModuleType) -> Path:
    """Return the top package, or the lone file, that a module belongs to."""
    root = import_root(module)
    return (root / Path(str(module.__file__)).relative_to(root).parts[0]).resolve()


def code_of(module: ModuleType) -> Code:
    """Read the user's modules beside this one, and all that they import there, even late."""
    code = Code(import_root(module).resolve(), Path(str(module.__file__)).resolve(), {})
    pending = [Path(str(each.__file__)).resolve() for each in user_modules()]
    while pending:
        file = pending.pop()
        if file not in code.files and file.is_relative_to(code.root) and file.is_file():
            code.files[file] = file.read_bytes()
            pending += [folder / "__init__.py" for folder in file.parents]
            for place in _imported(file, code.root) if file.suffix == ".py" else ():
                pending += [place.with_suffix(".py"), place / "__init__.py"]
    return code


def _imported(file: Path, root: Path) -> Iterator[Path]:
    """Yield every place where a module or package that a file imports could be."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, package = getattr(node, "level", 0), getattr(node, "module", None) or ""
            for base in [file.parents[level - 1]] if level else {root, file.parent}:
                for alias in node.names:
                    path = Path(*package.split("."), *alias.name.split("."))
                    yield from (base / each for each in (path, *path.parents[:-1]))
