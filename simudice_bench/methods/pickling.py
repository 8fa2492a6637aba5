"""A method that exists only in memory travels to its process as a pickle."""

import functools
import io
import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from simudice_bench.methods.user_code import import_root, user_modules

# `from random import choice` holds one of these, and a copy would miss each trial's seed.
_GLOBAL_GENERATORS = {
    id(pkgutil.resolve_name(name).__self__): f"{name}.__self__"
    for name in ("random:random", "numpy.random:uniform")
}


def pickle_method(method: Any) -> bytes:
    """Pickle the user's modules by value too, so that what runs is what is in memory."""
    already = cloudpickle.list_registry_pickle_by_value()
    added = [module for module in _near_modules(method) if module.__name__ not in already]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        _Pickler(buffer := io.BytesIO()).dump(method)
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)
    return buffer.getvalue()


def _near_modules(method: Any) -> list[ModuleType]:
    """Find loose files, and packages beside the method or the script, but no editable library."""
    roots = {module: import_root(module) for module in user_modules()}
    inner = method.func if isinstance(method, functools.partial) else method
    homes = sys.modules.get(getattr(inner, "__module__", "")), sys.modules.get("__main__")
    near = {Path.cwd(), *(roots[home] for home in homes if home in roots)}
    return [module for module, root in roots.items() if root in near or not module.__package__]


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        # Pickle would look a cached function up by name, in a module that the process lacks.
        by_value = {"__main__", *cloudpickle.list_registry_pickle_by_value()}
        if type(value) is type(functools.cache(len)) and value.__module__ in by_value:
            return _cached, (value.__wrapped__, value.cache_parameters())
        if id(value) in _GLOBAL_GENERATORS:
            return pkgutil.resolve_name, (_GLOBAL_GENERATORS[id(value)],)
        return super().reducer_override(value)


def _cached(function: Callable, parameters: dict[str, Any]) -> Callable:
    return functools.lru_cache(**parameters)(function)
