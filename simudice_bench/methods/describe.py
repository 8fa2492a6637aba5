"""What a method's record says of it."""

import dataclasses
import inspect
from functools import partial
from typing import Any

from simudice_bench.methods.loading import Interface, entry_point


def default_name(target: Any) -> str:
    """Return the name of an object that was given none."""
    if not isinstance(target, partial):
        return getattr(target, "__name__", type(target).__name__)
    keywords = ",".join(f"{key}={_plain(value)}" for key, value in target.keywords.items())
    return default_name(target.func) + (f"[{keywords}]" if keywords else "")


def describe(target: Any, parameters: dict[str, Any], interface: Interface) -> dict[str, Any]:
    """Return its docstring's first paragraph, what it was tuned on, and all its parameters."""
    inner = target.func if isinstance(target, partial) else target
    text = " ".join(inspect.cleandoc(inner.__doc__ or "").partition("\n\n")[0].split())
    is_generated = text.startswith(f"{default_name(inner)}(")  # as a dataclass's docstring is
    tuning = getattr(target, "tuning", None)  # which speaks of its defaults alone
    if dataclasses.is_dataclass(target) and not inspect.isclass(target):
        defaults = {each.name: getattr(target, each.name) for each in dataclasses.fields(target)}
    else:
        call = target if inspect.isclass(target) else entry_point(target, interface)
        declared = inspect.signature(call).parameters.values()
        defaults = {each.name: each.default for each in declared if each.default is not each.empty}
    settings = (defaults | parameters).items()
    return {
        "description": text if text and not is_generated else None,
        "tuning": tuning if isinstance(tuning, str) and not parameters else None,
        "parameters": {
            key: _plain(value) for key, value in settings if key not in interface.arguments
        },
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
