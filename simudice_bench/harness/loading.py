"""Turning a spec, function, class or object into a fresh method that can be called."""

import copy
import dataclasses
import importlib
import inspect
import sys
from collections.abc import Callable, Iterable
from functools import partial, reduce
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from simudice_bench.errors import BenchError, suggestion
from simudice_bench.harness.inputs import bundle, import_root, is_local, module_file
from simudice_bench.harness.specs import Spec
from simudice_bench.harness.track import Track


def import_target(spec: Spec) -> tuple[ModuleType, Any]:
    """The module that a spec names, and the object in it."""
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
        _forget_namesakes(folder, bundle(folder, [path]))
    name = ".".join([*path.parent.relative_to(root).parts, path.stem.replace(".", "_")])
    if name in sys.modules and getattr(sys.modules[name], "__file__", None) != str(path):
        name += "_method"  # a file called random.py must not replace the standard module
    module_spec = spec_from_file_location(name, path)
    assert module_spec and module_spec.loader
    module = sys.modules[name] = module_from_spec(module_spec)
    module_spec.loader.exec_module(module)
    return module


def _forget_namesakes(folder: Path, neighbours: Iterable[str]) -> None:
    """Another method's `config.py`, imported earlier, must not stand in for this one's."""
    names = {Path(relative).parts[0].removesuffix(".py") for relative in neighbours}
    stale = {
        top
        for name, module in sys.modules.copy().items()
        if (top := name.partition(".")[0]) in names
        and (file := module_file(module))
        and is_local(name, file)
        and import_root(name, file).resolve() != folder
    }
    for name in [name for name in sys.modules if name.partition(".")[0] in stale]:
        del sys.modules[name]


def default_name(target: Any) -> str:
    """What to call an object that was given no name."""
    if not isinstance(target, partial):
        return getattr(target, "__name__", type(target).__name__)
    keywords = ",".join(f"{key}={_plain(value)}" for key, value in target.keywords.items())
    return default_name(target.func) + (f"[{keywords}]" if keywords else "")


def instantiate(
    target: Any, parameters: dict[str, Any], track: Track, *, check: bool = True
) -> tuple[Any, Callable[..., Any]]:
    """A fresh copy, which shares no instance state with any other, and the way to call it.

    Checking the signatures takes longer than a small trial, so the harness does it only once.
    """
    name = default_name(target)
    if isinstance(target, partial) and inspect.isclass(target.func) and not target.args:
        target, parameters = target.func, target.keywords | parameters
    if not callable(getattr(target, track.entry, target)):
        raise BenchError(f"{name} is not an {track.schema.method}. {_shapes(track)}")
    if inspect.isclass(target):
        if check:
            _check_call(name, target, (), parameters, track)
        method, parameters = target(**parameters), {}
    else:
        method = copy.deepcopy(target)
    call = _entry(method, track)
    if check:
        _check_call(name, call, track.arguments, parameters, track)
    return method, partial(call, **parameters) if parameters else call


def _entry(method: Any, track: Track) -> Any:
    return method if track.entry == "__call__" else getattr(method, track.entry, method)


def _shapes(track: Track) -> str:
    arguments = f"({', '.join(track.arguments)})"
    return f"Give a function of {arguments}, or a class or object with {track.entry}{arguments}."


def _check_call(
    name: str, call: Any, arguments: tuple, parameters: dict[str, Any], track: Track
) -> None:
    if not callable(call):
        raise BenchError(f"{name} cannot be called. {_shapes(track)}")
    signature = inspect.signature(call)
    try:
        signature.bind(*arguments, **parameters)
    except TypeError as error:
        known = list(signature.parameters)[len(arguments) :]
        for key in parameters:
            if key not in signature.parameters:
                raise BenchError(
                    f"{name} has no parameter {key!r}.{suggestion(key, known)} "
                    f"It takes: {', '.join(known) or 'none'}."
                ) from None
        raise BenchError(
            f"Cannot call {name}: {error}. {_shapes(track)} Pass parameters as name[key=value]."
        ) from None


def describe_parameters(target: Any, parameters: dict[str, Any], track: Track) -> dict[str, Any]:
    """The method's settings, defaults included, as values that JSON can hold."""
    if dataclasses.is_dataclass(target) and not inspect.isclass(target):
        defaults = {each.name: getattr(target, each.name) for each in dataclasses.fields(target)}
    else:
        call = target if inspect.isclass(target) else _entry(target, track)
        declared = inspect.signature(call).parameters.values()
        defaults = {each.name: each.default for each in declared if each.default is not each.empty}
    settings = (defaults | parameters).items()
    return {name: _plain(value) for name, value in settings if name not in track.arguments}


def describe_text(target: Any) -> dict[str, str | None]:
    """Its docstring's first paragraph, and its `tuning` attribute: what it was tuned on."""
    inner = target.func if isinstance(target, partial) else target
    text = " ".join(inspect.cleandoc(inner.__doc__ or "").partition("\n\n")[0].split())
    tuning = vars(target).get("tuning") if inner is not target else getattr(target, "tuning", None)
    generated = text.startswith(f"{default_name(inner)}(")  # as a dataclass's is
    return {
        "description": None if generated else text or None,
        "tuning": tuning if isinstance(tuning, str) else None,
    }


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return float(value) if abs(value) < float("inf") else str(value)
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if getattr(value, "shape", None) == ():
        return _plain(value.item())
    # Not its repr, which may hold an address that differs from run to run.
    return f"<{getattr(value, '__name__', type(value).__name__)}>"
