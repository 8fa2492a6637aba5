"""The outside variables that a user's code may read are found by following the names in it."""

import inspect
import os
import pickle
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any


class Variables:
    """Holds some variables, and tells whether one has changed since `remember`.

    A name counts wherever it is defined, so these are more than the code really reads.
    """

    def __init__(self, is_own: Callable[[Path], bool]) -> None:
        self._is_own = is_own  # names are followed only within the files for which this holds
        self._readers: dict[tuple[str, int], Callable[[], Any]] = {}  # by name and owner
        self._followed: set[tuple[int, frozenset[str]]] = set()
        self._remembered: dict[tuple[str, int], object] = {}

    def add_function(self, function: Any) -> None:
        """Add its closure and its globals, and those of the functions that it may call."""
        code = function.__code__
        if self._is_own(Path(code.co_filename)):
            for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
                self._add(name, cell, partial(getattr, cell, "cell_contents"), _names(code))
            self._add_from(function.__globals__, function.__globals__, _names(code))

    def add_import(self, module: Any, others: Iterable[ModuleType]) -> None:
        """Add what importing a module may have read of the others."""
        if code := module.__spec__.loader.get_code(module.__name__):
            for other in others:
                if other is not module:
                    self._add_from(other, vars(other), _names(code))

    def add_environment(self) -> None:
        self._readers["os.environ", 0] = _environment

    def remember(self) -> None:
        self._remembered = {key: _fingerprint(read) for key, read in self._readers.items()}

    def changed(self) -> str:
        """Return the name of one that has changed, or else an empty string."""
        for key, old in self._remembered.items():
            if _fingerprint(self._readers[key]) != old:
                return key[0]
        return ""

    def _add_from(self, owner: Any, namespace: Any, names: frozenset[str]) -> None:
        for name in sorted(names & namespace.keys()):
            self._add(name, owner, partial(namespace.get, name), names)

    def _add(self, name: str, owner: Any, read: Callable[[], Any], names: frozenset[str]) -> None:
        self._readers[name, id(owner)] = read
        with suppress(ValueError):  # a closure's variable may not be set yet
            value = read()
            if (id(value), names) not in self._followed:
                self._followed.add((id(value), names))
                self._follow(inspect.getattr_static(value, "__wrapped__", value), names)

    def _follow(self, value: Any, names: frozenset[str]) -> None:
        if inspect.isfunction(value):
            self.add_function(value)
        elif inspect.isclass(value):
            self._add_from(value, vars(value), names)
        elif type(value) is ModuleType:
            file = vars(value).get("__file__")
            if not file or self._is_own(Path(file)):
                self._add_from(value, vars(value), names)


def _names(code: CodeType) -> frozenset[str]:
    """Return the globals and attributes that it names, even in functions and comprehensions."""
    inner = (_names(each) for each in code.co_consts if isinstance(each, CodeType))
    return frozenset(code.co_names).union(*inner)


def _environment() -> dict[str, str]:
    # Training scripts often set this one, though Python reads it only as it starts.
    return {name: value for name, value in os.environ.items() if name != "PYTHONHASHSEED"}


def _fingerprint(read: Callable[[], Any]) -> object:
    """Data counts by its contents, and code or what cannot be pickled by its identity."""
    value = None
    with suppress(Exception):
        if not callable(value := read()):
            return pickle.dumps(value)
    return id(value)
