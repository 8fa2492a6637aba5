"""Specs: `name`, `file.py:Name` or `module:Name`, each with optional `[key=value,...]`."""

import ast
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simudice_bench.errors import BenchError, suggestion

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

OUR_PACKAGES = ("simudice_bench", "simudice_agents")
_SPEC = re.compile(r"(?P<target>.+?\.py:[\w.]+|[^\[\]]+)(?:\[(?P<parameters>.*)\])?", re.DOTALL)
_WORDS = {"true": True, "false": False, "none": None, "nan": float("nan"), "inf": float("inf")}


@dataclass(frozen=True)
class Registry:
    """A track's methods that have short names."""

    noun: str
    built_in: dict[str, "EntryPoint"]
    defaults: list[str]  # those that run when none is named
    installed: list["EntryPoint"] = field(default_factory=list)  # by other packages

    @property
    def named(self) -> dict[str, "EntryPoint"]:
        """Another package cannot take a built-in method's name."""
        return {point.name: point for point in self.installed} | self.built_in

    @property
    def shadowed(self) -> list["EntryPoint"]:
        """Installed methods whose name belongs to another, and that only `module:Name` reaches."""
        return [point for point in self.installed if self.named[point.name].value != point.value]


@dataclass(frozen=True)
class Spec:
    location: str  # a module, or a file's path
    attribute: str
    parameters: dict[str, Any]
    suffix: str = ""  # the parameters as written, brackets included
    short_name: str = ""  # the registered name that it was given by
    needs_extra: bool = False

    @property
    def file(self) -> Path | None:
        return Path(self.location).expanduser() if self.location.endswith(".py") else None

    @property
    def name(self) -> str:
        """What the method is called in results: the spec without a file's folders."""
        place = self.file.name if self.file else self.location
        return (self.short_name or f"{place}:{self.attribute}") + self.suffix

    @property
    def is_ours(self) -> bool:
        return self.file is None and self.location.partition(".")[0] in OUR_PACKAGES


def parse_spec(text: str, registry: Registry) -> Spec:
    match = isinstance(text, str) and _SPEC.fullmatch(text.strip())
    if not match:
        raise BenchError(
            f"Cannot read {text!r}. Write name, file.py:Name or module:Name, with any "
            "parameters as name[key=value,key=value]."
        )
    target = match["target"].strip()
    if ":" not in target and target not in registry.named:
        hint = f" Did you mean {target}:Name?" if target.endswith(".py") else ""
        raise BenchError(
            f"Unknown {registry.noun} {target!r}.{hint or suggestion(target, registry.named)} Use "
            f"file.py:Name, module:Name or one of: {', '.join(registry.named)}."
        )
    parameters: dict[str, Any] = {}
    items = split_items(match["parameters"] or "")
    for item in items:
        key, _, value = (part.strip() for part in item.partition("="))
        if not key.isidentifier() or not value or key in parameters:
            raise BenchError(f"Cannot read {item!r} in {text!r}. Give each key=value once.")
        parameters[key] = parse_value(value)
    suffix = f"[{','.join(items)}]" if items else ""
    if point := registry.named.get(target):
        return Spec(point.module, point.attr, parameters, suffix, target, bool(point.extras))
    location, _, attribute = target.rpartition(":")
    return Spec(location, attribute, parameters, suffix)


def split_items(text: str) -> list[str]:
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
