"""The methods of a run: their names, and a form of each that can be sent to a worker."""

import logging
import unicodedata
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from simudice_bench.errors import BenchError, missing_extra, one_or_many
from simudice_bench.harness.inputs import relative_path
from simudice_bench.harness.loading import default_name, import_target, instantiate
from simudice_bench.harness.specs import Registry, Spec, parse_spec
from simudice_bench.harness.track import Track

MAX_NAME_LENGTH = 300
RENAME = "Choose another name: with --name, or in Python as the key of a dictionary."
log = logging.getLogger("simudice_bench")


@dataclass(frozen=True, eq=False)
class Method:
    """An agent or an estimator."""

    name: str
    group: str  # methods of one group share a worker
    spec: Spec | None = None  # None for a method that exists only in memory
    target: Any = None  # that method, to be called in this process
    pickled: bytes | None = None  # that method, on its way to a worker
    files: dict[str, bytes] = field(default_factory=dict)  # its code, on its way to a cluster
    named_by_user: bool = False
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    @classmethod
    def of_spec(cls, spec: Spec) -> "Method":
        """Only our own methods are trusted not to disturb another's worker."""
        group = (
            f"built in {spec.needs_extra}" if spec.is_ours else f"{spec.location}:{spec.attribute}"
        )
        return cls(spec.name, group, spec)

    @cached_property
    def is_ours(self) -> bool:
        return self.spec is not None and self.spec.is_ours

    @cached_property
    def is_tabular_built_in(self) -> bool:
        return self.spec is not None and self.spec.is_ours and not self.spec.needs_extra

    @property
    def parameters(self) -> dict[str, Any]:
        return self.spec.parameters if self.spec else {}

    @property
    def stored_spec(self) -> str | None:
        if self.spec is None or self.spec.file is None:
            return self.spec.name if self.spec else None
        folder = relative_path(self.spec.file.absolute().parent, Path.cwd())
        return self.spec.name if folder == "." else f"{folder}/{self.spec.name}"

    def fresh(self, track: Track) -> Callable[..., Any]:
        """A new copy to call in this process, with none of a trial's guards."""
        target = import_target(self.spec)[1] if self.spec else self.target
        return instantiate(target, self.parameters, track)[1]

    def sendable(self, *, in_process: bool = False) -> "Method":
        """With `in_process`, it stays callable here, and need not be picklable."""
        if self.spec is not None:
            return self
        from simudice_bench.harness.pickling import MethodPickler  # workers start faster without it

        try:
            pickled = MethodPickler(self.target).untouched()
        except Exception as error:
            if in_process:
                return replace(self, group=self.token)
            raise BenchError(
                f"{self.name} cannot be sent to a worker process ({error}). Give it as "
                "file.py:Name, or give a class that builds what cannot be pickled."
            ) from error
        if in_process:
            return replace(self, group=self.token, pickled=pickled)
        return replace(self, target=None, pickled=pickled)


def make_methods(given: Any, track: Track) -> list[Method]:
    """From a mapping of names to methods, a list of them, one, or None for the built-in ones."""
    registry = track.registry()
    noun, given = registry.noun, registry.defaults if given is None else given
    named = given.items() if isinstance(given, Mapping) else [(None, x) for x in one_or_many(given)]
    methods = [_method(name, item, registry) for name, item in named]
    if not methods:
        raise BenchError(f"No {noun} was given. Give one, or None for all the built-in ones.")
    names = [method.name for method in methods]
    for name in names:
        if (
            not isinstance(name, str)
            or not name.strip()
            or len(name) > MAX_NAME_LENGTH
            or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name)
        ):
            raise BenchError(
                f"{name!r} cannot be an {noun}'s name: use 1 to {MAX_NAME_LENGTH} characters of "
                f"text on one line. {RENAME}"
            )
        if names.count(name) > 1:
            raise BenchError(f"Two {noun}s are called {name!r}. {RENAME}")
    for point in registry.shadowed:
        if any(method.spec and method.spec.short_name == point.name for method in methods):
            log.warning("%s is taken, so %s did not run under it.", point.name, point.value)
    return methods


def _method(name: Any, item: Any, registry: Registry) -> Method:
    if not isinstance(item, str):
        item = _built_in_name(item, name, registry) or item
    if isinstance(item, str):
        spec = parse_spec(item, registry)
        method, point = Method.of_spec(spec), registry.built_in.get(spec.short_name)
        for extra in point.extras if point else ():
            if find_spec(extra) is None:  # else it would be ranked, with every trial failed
                raise missing_extra(spec.short_name, extra, f"no module named {extra!r}")
    else:
        inner = item.func if isinstance(item, partial) else item
        method = Method(default_name(item), f"in memory {id(inner)}", target=item)
    if name is not None:
        method = replace(method, name=name, named_by_user=True)
    if str(method.name).strip() in registry.built_in and method.stored_spec != method.name:
        raise BenchError(f"{method.name!r} is the name of a built-in {registry.noun}. {RENAME}")
    return method


def _built_in_name(item: Any, name: Any, registry: Registry) -> str | None:
    """For a built-in function, and for a built-in class's default instance under its own name."""
    for key, point in registry.built_in.items():
        if str(getattr(item, "__module__", "")).startswith(point.module):
            known = point.load()
            if key == name and type(item) is known if isinstance(known, type) else item is known:
                return key if item is known or item == known() else None
    return None
