"""Pickling a method that exists only in memory."""

import functools
import io
import pkgutil
import re
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from simudice_bench.harness.generators import global_generator_name
from simudice_bench.harness.inputs import import_root, is_local, module_file, pickle_checksum

_CACHED_FUNCTION = type(functools.cache(len))
_before_trials: dict[str, bytes] = {}


class MethodPickler:
    """The user's modules travel by value, so workers run what is in memory and need no files."""

    def __init__(self, method: Any) -> None:
        self._method, self._modules = method, _users_modules(method)

    def dumps(self) -> bytes:
        already = cloudpickle.list_registry_pickle_by_value()
        added = [module for module in self._modules if module.__name__ not in already]
        for module in added:
            cloudpickle.register_pickle_by_value(module)
        try:
            _Pickler(buffer := io.BytesIO()).dump(self._method)
        finally:
            for module in added:
                cloudpickle.unregister_pickle_by_value(module)
        return buffer.getvalue()

    def untouched(self) -> bytes:
        """As it is, or as it was before an earlier run's trials in this process changed it."""
        pickled = self.dumps()
        return _before_trials.get(pickle_checksum(pickled), pickled)

    def remember(self, untouched: bytes) -> None:
        _before_trials[pickle_checksum(self.dumps())] = untouched


def _users_modules(method: Any) -> list[ModuleType]:
    """Loose files, and packages beside the method or the script; not editable libraries."""
    roots = {
        module: import_root(name, file)
        for name, module in sys.modules.copy().items()
        if (file := module_file(module))
        and is_local(name, file)
        and module.__name__ == name
        and len(file.parents) > name.count(".") + 1
    }
    inner = method.func if isinstance(method, functools.partial) else method
    homes = sys.modules.get(getattr(inner, "__module__", "")), sys.modules.get("__main__")
    near = {Path.cwd(), *(roots[home] for home in homes if home in roots)}
    return [module for module, root in roots.items() if root in near or not module.__package__]


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        # Pickle would look a cached function up by name, in a module that the worker lacks.
        by_value = {"__main__", *cloudpickle.list_registry_pickle_by_value()}
        if type(value) is _CACHED_FUNCTION and value.__module__ in by_value:
            return _cached, (value.__wrapped__, value.cache_parameters())
        if name := global_generator_name(value):  # a copy would miss each trial's seed
            return pkgutil.resolve_name, (name,)
        reduced = super().reducer_override(value)
        if isinstance(value, type) and isinstance(reduced, tuple):
            # Given a class's id, cloudpickle would hand every trial in a worker the same class,
            # with whatever attributes the earlier ones added.
            arguments = [None if _is_class_id(each) else each for each in reduced[1]]
            return reduced[0], tuple(arguments), *reduced[2:]
        return reduced


def _is_class_id(argument: Any) -> bool:
    return isinstance(argument, str) and bool(re.fullmatch("[0-9a-f]{32}", argument))


def _cached(function: Callable, parameters: dict[str, Any]) -> Callable:
    return functools.lru_cache(**parameters)(function)
