"""A spec, function, class or object is turned into a method that can be called."""

import copy
import importlib
import inspect
import sys
from collections.abc import Callable
from functools import partial, reduce
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from simudice_bench.errors import BenchError, suggestion
from simudice_bench.methods.specs import Spec
from simudice_bench.methods.user_code import import_root, user_modules


class Interface(NamedTuple):
    """How a track calls its methods."""

    noun: str
    arguments: tuple[str, ...]
    entry: str = "__call__"  # the attribute of a class or an object that is called


def import_target(spec: Spec) -> tuple[ModuleType, Any]:
    """Return the module that a spec names, and the object in it."""
    module = _import_file(spec.file) if spec.file else _import_module(spec.location)
    try:
        return module, reduce(getattr, spec.attribute.split("."), module)
    except AttributeError:
        names = [name for name, value in vars(module).items() if callable(value)]
        raise BenchError(
            f"{spec.location} defines no {spec.attribute!r}.{suggestion(spec.attribute, names)} "
            "Name a function or a class in it."
        ) from None


def search_working_folder() -> None:
    """Let imports find it, as under `python -m`; a console script leaves it out."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))


def _import_module(name: str) -> ModuleType:
    if not all(part.isidentifier() for part in name.split(".")):
        raise BenchError(f"{name!r} is neither a module name nor a file that ends in .py.")
    search_working_folder()
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise BenchError(f"No module {name!r}. Install it, or give path/file.py:Name.") from None


def _import_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise BenchError(f"No file {path}. Check the path before the colon.")
    path = path.resolve()
    root = path.parent
    while (root / "__init__.py").exists() and root.name.isidentifier():
        root = root.parent
    # The package's root, if there is one, serves relative imports; the folder, plain ones.
    for folder in dict.fromkeys((root, path.parent)):
        sys.path[:] = [str(folder), *(each for each in sys.path if each != str(folder))]
        _forget_namesakes(folder)
    name = ".".join([*path.parent.relative_to(root).parts, path.stem.replace(".", "_")])
    if name in sys.modules and getattr(sys.modules[name], "__file__", None) != str(path):
        name += "_method"  # a file called random.py must not replace the standard module
    module_spec = spec_from_file_location(name, path)
    assert module_spec and module_spec.loader
    module = sys.modules[name] = module_from_spec(module_spec)
    module_spec.loader.exec_module(module)
    return module


def _forget_namesakes(folder: Path) -> None:
    """Keep another method's `config.py`, imported earlier, from standing in for this one's."""
    for module in user_modules():
        top = folder / module.__name__.partition(".")[0]
        is_here = top.with_suffix(".py").exists() or (top / "__init__.py").exists()
        if is_here and import_root(module).resolve() != folder:
            del sys.modules[module.__name__]


def instantiate(
    target: Any, parameters: dict[str, Any], interface: Interface
) -> tuple[Any, Callable]:
    """Make a copy that shares no instance state with any other. Return it and its call."""
    if inspect.isclass(getattr(target, "func", target)):
        method, parameters = target(**parameters), {}
    else:
        method = copy.deepcopy(target)
    call = entry_point(method, interface)
    return method, partial(call, **parameters) if parameters else call


def entry_point(method: Any, interface: Interface) -> Any:
    return method if interface.entry == "__call__" else getattr(method, interface.entry, method)


def check_signatures(target: Any, parameters: dict[str, Any], interface: Interface) -> None:
    """Refuse a target that cannot take its parameters, or the interface's arguments."""
    name = getattr(getattr(target, "func", target), "__name__", type(target).__name__)
    arguments = f"({', '.join(interface.arguments)})"
    shapes = (
        f"Give a function of {arguments}, or a class or object with {interface.entry}{arguments}."
    )
    if inspect.isclass(getattr(target, "func", target)):
        _check_call(name, target, (), parameters, shapes)
        target, parameters = target(**parameters), {}
    call = entry_point(target, interface)
    if not callable(call):
        raise BenchError(f"{name} is not an {interface.noun}. {shapes}")
    _check_call(name, call, interface.arguments, parameters, shapes)


def _check_call(name: str, call: Any, arguments: tuple, parameters: dict, shapes: str) -> None:
    if isinstance(call, partial) and not call.args:
        call, parameters = call.func, call.keywords | parameters
    signature = inspect.signature(call)
    try:
        signature.bind(*arguments, **parameters)
    except TypeError as error:
        known = list(signature.parameters)[len(arguments) :]
        if key := next((key for key in parameters if key not in signature.parameters), None):
            raise BenchError(
                f"{name} has no parameter {key!r}.{suggestion(key, known)} "
                f"It takes: {', '.join(known) or 'none'}."
            ) from None
        raise BenchError(
            f"Cannot call {name}: {error}. {shapes} Pass parameters as name[key=value]."
        ) from None
