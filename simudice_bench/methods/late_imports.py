"""A late import is one that a method makes when it is called, and not when it is loaded."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType
from typing import Any


class LateImports:
    """Lists the imports that begin from now on, and runs each outermost one within a context."""

    def __init__(self, context: Callable[[], AbstractContextManager]) -> None:
        self._context, self._is_importing = context, False
        self._sought: list[str] = []
        self.modules: dict[str, str | None] = {}  # the file of each, once this is closed
        sys.meta_path.insert(0, self)

    def close(self) -> None:
        sys.meta_path.remove(self)
        for name in self._sought:
            if spec := getattr(sys.modules.get(name), "__spec__", None):
                self.modules[name] = spec.origin

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        """Python calls this as each new import begins."""
        self._sought.append(name)
        if self._is_importing:
            return None
        others = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (each.find_spec(name, path, target) for each in others)), None)
        if spec and isinstance(spec.loader, SourceFileLoader):  # of which each module has its own
            vars(spec.loader)["exec_module"] = partial(self._execute, spec.loader)
        return spec

    def _execute(self, loader: SourceFileLoader, module: ModuleType) -> None:
        del vars(loader)["exec_module"]
        self._is_importing = True
        try:
            with self._context():
                loader.exec_module(module)
        finally:
            self._is_importing = False
