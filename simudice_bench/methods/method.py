"""The methods of a run, each with a name and in a form that can be sent to another process."""

import logging
import pickle
import unicodedata
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.util import find_spec
from typing import Any

from simudice_bench.errors import BenchError, missing_extra, one_or_many
from simudice_bench.methods.describe import default_name
from simudice_bench.methods.loading import Interface, check_signatures, import_target, instantiate
from simudice_bench.methods.specs import Registry, Spec, parse_spec
from simudice_bench.methods.user_code import Code

MAX_NAME_LENGTH = 300
RENAME = "Choose another name: with --name, or in Python as the key of a dictionary."
log = logging.getLogger("simudice_bench")


@dataclass(frozen=True, eq=False)
class Method:
    """An agent or an estimator."""

    name: str
    group: str  # methods of one group differ only in their parameters, and share a host
    spec: Spec | None = None  # None for a method that exists only in memory
    target: Any = None  # that method, or its pickle on the way to a host
    code: Code | None = None  # a spec's files, on the way to a cluster
    named_by_user: bool = False
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def is_trusted(self) -> bool:
        """Our tabular methods keep no state, and use no global generator."""
        return self.spec is not None and self.spec.is_ours and not self.spec.needs_extra

    @property
    def parameters(self) -> dict[str, Any]:
        return self.spec.parameters if self.spec else {}

    def load(self) -> Any:
        """Return its function, class or object, in this process."""
        if self.spec:
            return import_target(self.spec)[1]
        return pickle.loads(self.target) if isinstance(self.target, bytes) else self.target

    def new_instance(self, interface: Interface) -> Callable[..., Any]:
        """Check it, and make it callable in this process, where nothing isolates it."""
        check_signatures(target := self.load(), self.parameters, interface)
        return instantiate(target, self.parameters, interface)[1]

    def pickled(self) -> "Method":
        if self.spec:
            return self
        from simudice_bench.methods.pickling import pickle_method  # hosts start faster without it

        try:
            return replace(self, target=pickle_method(self.target))
        except Exception as error:
            raise BenchError(
                f"{self.name} cannot be sent to another process ({error}). Give it as "
                "file.py:Name, or give a class that builds what cannot be pickled."
            ) from error


def make_methods(given: Any, registry: Registry) -> list[Method]:
    """Take a mapping of names to methods, a list of them, one, or None for the built-in ones."""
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
        method = Method(spec.name, f"{spec.location}:{spec.attribute}", spec)
        point = registry.built_in.get(spec.short_name)
        for extra in point.extras if point else ():
            if find_spec(extra) is None:  # else it would be ranked, with every trial failed
                raise missing_extra(spec.short_name, extra, f"no module named {extra!r}")
    else:
        inner = item.func if isinstance(item, partial) else item
        method = Method(default_name(item), f"in memory {id(inner)}", target=item)
    if name is not None:
        method = replace(method, name=name, named_by_user=True)
    own_name = method.spec.name if method.spec else None
    if str(method.name).strip() in registry.built_in and method.name != own_name:
        raise BenchError(f"{method.name!r} is the name of a built-in {registry.noun}. {RENAME}")
    return method


def _built_in_name(item: Any, name: Any, registry: Registry) -> str | None:
    """Recognise a built-in function, or a built-in class's default instance under its own name."""
    for key, point in registry.built_in.items():
        if str(getattr(item, "__module__", "")).startswith(point.module):
            known = point.load()
            if not isinstance(known, type):
                if item is known:
                    return key
            elif key == name and type(item) is known:
                return key if item == known() else None
    return None
