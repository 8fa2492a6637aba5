"""Noticing what a method leaves behind in its modules and classes."""

import hashlib
import pickle
import sys
from collections.abc import Collection
from contextlib import suppress
from types import CellType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from simudice_bench.harness.generators import global_generator_name, imported_torch

LARGE = 1 << 18  # bytes
BLOCK = 4096


def state_of(modules: Collection[str]) -> dict[str, bytes]:
    """A digest of each global of these modules, with all that it holds."""
    values = {
        f"{name}.{variable}": value
        for name in modules
        for variable, value in _members(sys.modules.get(name)).items()
    }
    distinct = {id(value): value for value in values.values()}
    digests = {key: _digest(value, modules) for key, value in distinct.items()}
    return {name: digests[id(value)] for name, value in values.items()}


def _digest(value: Any, modules: Collection[str]) -> bytes:
    digest = hashlib.sha1(usedforsecurity=False)

    def write(chunk: Any) -> None:
        data = pickle.PickleBuffer(chunk).raw()
        if len(data) >= LARGE:  # a weighted sum of each block is several times faster than a hash
            whole = len(data) - len(data) % BLOCK
            blocks = np.frombuffer(data[:whole], np.uint64).reshape(-1, BLOCK // 8)
            digest.update((blocks @ np.arange(1, BLOCK // 4, 2, dtype="u8")).data)
            data = data[whole:]
        digest.update(data)

    with suppress(Exception):  # too deep, or a library's own pickling failed
        _Walker(write, modules).dump(value)
    return digest.digest()


def _members(owner: Any) -> dict[str, Any]:
    """Without Python's own notes, such as `__builtins__`."""
    return {
        name: value
        for name, value in getattr(owner, "__dict__", {}).items()
        if not (name[:2] == name[-2:] == "__") or isinstance(value, FunctionType)
    }


class _Walker(pickle.Pickler):
    """Looks inside the modules' own classes and functions, where pickle would write a name."""

    def __init__(self, write: Any, modules: Collection[str]) -> None:
        super().__init__(SimpleNamespace(write=write), pickle.HIGHEST_PROTOCOL)
        self._modules = modules

    def reducer_override(self, value: Any) -> Any:
        if value is list:
            return NotImplemented
        parts = None
        with suppress(Exception):  # a lock, an open file and the like
            parts = self._parts(value)
        # As plain items, since pickle would insist on rebuilding the object.
        return list, (), None, iter([id(value)] if parts is None else parts)

    def _parts(self, value: Any) -> list[Any] | None:
        """None for what is only told apart from other objects, and not looked into."""
        if isinstance(value, type | FunctionType):
            if value.__module__ not in self._modules:
                return None
            hidden = "__defaults__", "__kwdefaults__", "__closure__"
            return [id(value), _members(value), *(getattr(value, each, None) for each in hidden)]
        if isinstance(value, staticmethod | classmethod):
            return [value.__func__]
        if isinstance(value, CellType):
            return [value.cell_contents]
        if isinstance(value, np.ndarray) and _is_constant(value):
            return [value.shape, value.ctypes.data]
        if (torch := imported_torch()) and isinstance(value, torch.Tensor):
            with suppress(TypeError):  # far faster than its own pickling, where NumPy has the type
                return [value.numpy(force=True)]
        is_compiled = any(kind.__module__.startswith("numba") for kind in type(value).__mro__)
        if isinstance(value, ModuleType) or is_compiled or global_generator_name(value):
            return None
        reduced = value.__reduce_ex__(pickle.HIGHEST_PROTOCOL)
        if isinstance(reduced, str):
            return None
        return [*reduced[1:3], *(list(each) for each in reduced[3:5] if each is not None)]


def _is_constant(array: np.ndarray) -> bool:
    """Read-only, and no view of an array that is not."""
    if array.flags.writeable or array.dtype.hasobject or array.nbytes < LARGE:
        return False
    return not isinstance(array.base, np.ndarray) or _is_constant(array.base)
