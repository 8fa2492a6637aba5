"""Noticing what a method leaves behind in its modules and classes."""

import hashlib
import pickle
import sys
from collections.abc import Collection
from types import CellType, FunctionType, ModuleType, SimpleNamespace
from typing import Any


def state_of(modules: Collection[str]) -> dict[str, bytes]:
    """A digest of each global of these modules, with all that it holds."""
    state = {}
    for name in modules:
        for variable, value in _members(sys.modules.get(name)).items():
            digest = hashlib.sha1(usedforsecurity=False)
            try:
                _Walker(digest.update, modules).dump(value)
            except Exception:  # too deep, or a library's own pickling failed
                digest.update(b"unreadable")
            state[f"{name}.{variable}"] = digest.digest()
    return state


def _members(owner: Any) -> dict[str, Any]:
    """Without Python's own notes, such as `__builtins__`."""
    found = getattr(owner, "__dict__", {}).items()
    return {k: v for k, v in found if not k.startswith("__") or isinstance(v, FunctionType)}


class _Walker(pickle.Pickler):
    """Looks inside the modules' own classes and functions, where pickle would write a name."""

    def __init__(self, write: Any, modules: Collection[str]) -> None:
        super().__init__(SimpleNamespace(write=write), pickle.HIGHEST_PROTOCOL)
        self._modules = modules

    def reducer_override(self, value: Any) -> Any:
        if value is list:
            return NotImplemented
        parts: list[Any] = [id(value)]
        if isinstance(value, type | FunctionType):
            if value.__module__ in self._modules:
                hidden = "__defaults__", "__kwdefaults__", "__closure__"
                parts += [_members(value), *(getattr(value, each, None) for each in hidden)]
        elif isinstance(value, staticmethod | classmethod):
            parts.append(value.__func__)
        elif isinstance(value, CellType):
            parts.append(value.cell_contents)
        elif not isinstance(value, ModuleType) and not type(value).__module__.startswith("numba"):
            try:
                if not isinstance(reduced := value.__reduce_ex__(pickle.HIGHEST_PROTOCOL), str):
                    # As plain items, since pickle would insist on rebuilding the object.
                    items = [list(each) for each in reduced[3:5] if each is not None]
                    parts = [*reduced[1:3], *items]
            except Exception:  # a lock, an open file and the like
                pass
        return list, (), None, iter(parts)
