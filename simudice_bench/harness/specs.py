"""Agent specs: `name`, `file.py:Name` or `module:Name`, each with optional `[key=value,...]`."""

import ast
import re
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from simudice_bench.errors import BenchError, suggestion

ENTRY_POINT_GROUP = "simudice_bench.agents"
_SPEC = re.compile(r"(?P<target>.+?\.py:[\w.]+|[^\[\]]+)(?:\[(?P<parameters>.*)\])?", re.DOTALL)
_WORDS = {"true": True, "false": False, "none": None, "nan": float("nan"), "inf": float("inf")}


@dataclass(frozen=True)
class Spec:
    target: str
    parameters: dict[str, Any]
    suffix: str = ""  # the parameters as written, brackets included

    @property
    def file(self) -> Path | None:
        location = self.target.rpartition(":")[0]
        return Path(location).expanduser() if location.endswith(".py") else None

    @property
    def name(self) -> str:
        """What the agent is called in results: the spec without a file's folders."""
        if self.file is None:
            return self.target + self.suffix
        return f"{self.file.name}:{self.target.rpartition(':')[2]}{self.suffix}"

    @property
    def is_built_in(self) -> bool:
        return self.target in built_in_agents()


def parse_spec(text: str) -> Spec:
    match = isinstance(text, str) and _SPEC.fullmatch(text.strip())
    if not match:
        raise BenchError(
            f"Cannot read {text!r}. Write name, file.py:Name or module:Name, with any "
            "parameters as name[key=value,key=value]."
        )
    target = match["target"].strip()
    if ":" not in target and target not in registered_agents():
        hint = f" Did you mean {target}:Name?" if target.endswith(".py") else ""
        raise BenchError(
            f"Unknown agent {target!r}.{hint or suggestion(target, registered_agents())} Use "
            f"file.py:Name, module:Name or one of: {', '.join(registered_agents())}."
        )
    parameters: dict[str, Any] = {}
    items = _split(match["parameters"] or "")
    for item in items:
        key, _, value = (part.strip() for part in item.partition("="))
        if not key.isidentifier() or not value or key in parameters:
            raise BenchError(f"Cannot read {item!r} in {text!r}. Give each key=value once.")
        parameters[key] = parse_value(value)
    return Spec(target, parameters, f"[{','.join(items)}]" if items else "")


def _split(text: str) -> list[str]:
    """Split at the commas that are outside brackets and quotes."""
    items, depth = [""], 0
    for token in re.findall(r"""'[^']*'|"[^"]*"|.""", text, re.DOTALL):
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        if token == "," and depth == 0:
            items.append("")
        else:
            items[-1] += token
    return [item.strip() for item in items if item.strip()]


def parse_value(text: str) -> Any:
    """A Python literal, a word such as `true`, or else the text itself."""
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        return _WORDS.get(text.lower(), text)


@cache
def all_entry_points() -> tuple[EntryPoint, ...]:
    return tuple(sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda point: point.name))


@cache
def built_in_agents() -> dict[str, EntryPoint]:
    points = all_entry_points()
    return {p.name: p for p in points if p.dist is not None and p.dist.name == "simudice-bench"}


@cache
def registered_agents() -> dict[str, EntryPoint]:
    """Every installed agent by name. Another package cannot take a built-in agent's name."""
    return {point.name: point for point in all_entry_points()} | built_in_agents()


def shadowed_agents() -> list[EntryPoint]:
    """Installed agents whose name belongs to another, and that only `module:Name` reaches."""
    return [p for p in all_entry_points() if registered_agents()[p.name].value != p.value]


def default_agents() -> list[str]:
    """The built-in agents that need no extra."""
    return [name for name, point in built_in_agents().items() if not point.extras]
