"""The agents of a run: their names, and a form of each that can be sent to a worker."""

import logging
import os
import unicodedata
import uuid
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from simudice_bench.errors import BenchError
from simudice_bench.harness.agents import default_name, make_agent
from simudice_bench.harness.specs import (
    Spec,
    built_in_agents,
    default_agents,
    parse_spec,
    shadowed_agents,
)

MAX_NAME_LENGTH = 300
RENAME = "Choose another name: with --name, or in Python as the key of a dictionary."
log = logging.getLogger("simudice_bench")


@dataclass(frozen=True, eq=False)
class Entrant:
    name: str
    spec: Spec | None = None  # None for an agent that exists only in memory
    target: Any = None  # that agent, in the calling process
    pickled: bytes | None = None  # that agent, on its way to a worker
    files: dict[str, bytes] = field(default_factory=dict)  # its sources, on their way to a cluster
    named_by_user: bool = False
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def is_built_in(self) -> bool:
        return self.spec is not None and self.spec.is_built_in

    @property
    def shares_worker(self) -> bool:
        """Only the built-in tabular agents do. Any other could disturb its neighbour."""
        return self.spec is not None and self.spec.target in default_agents()

    @property
    def stored_spec(self) -> str | None:
        """The spec as results record it: a file's path is relative, so no home folder shows."""
        if self.spec is None or self.spec.file is None:
            return self.spec.name if self.spec else None
        folder = self.spec.file.absolute().parent
        same_drive = folder.anchor == Path.cwd().anchor
        relative = Path(os.path.relpath(folder) if same_drive else folder.name).as_posix()
        return self.spec.name if relative == "." else f"{relative}/{self.spec.name}"

    def sendable(self) -> "Entrant":
        if self.spec is not None:
            return self
        from simudice_bench.harness.pickling import AgentPickler  # workers start faster without it

        try:
            return replace(self, target=None, pickled=AgentPickler(self.target).dumps())
        except Exception as error:
            raise BenchError(
                f"{self.name} cannot be sent to a worker process ({error}). Give it as "
                "file.py:Name, or give a class that builds what cannot be pickled."
            ) from error


def make_entrants(agents: Any) -> list[Entrant]:
    """From a mapping of names to agents, a list of agents, one agent, or None for the built-in."""
    entrants = enter(default_agents() if agents is None else agents, _entrant, "agent")
    for point in shadowed_agents():
        if any(entrant.spec and entrant.spec.target == point.name for entrant in entrants):
            log.warning("%s is taken, so %s did not run under it.", point.name, point.value)
    return entrants


def enter(given: Any, make: Callable[[Any, Any], Entrant], noun: str) -> list[Entrant]:
    """Apply `make(name or None, item)` to a mapping, a list or one item, and check the names."""
    if isinstance(given, Mapping):
        entrants = [make(name, item) for name, item in given.items()]
    elif isinstance(given, Iterable) and not isinstance(given, str):
        entrants = [make(None, item) for item in given]
    else:
        entrants = [make(None, given)]
    if not entrants:
        raise BenchError(f"No {noun} was given. Give one, or None for all the built-in ones.")
    names = [entrant.name for entrant in entrants]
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
    return entrants


def _entrant(name: Any, agent: Any) -> Entrant:
    if isinstance(name, str) and name in built_in_agents() and _is_default(name, agent):
        agent = name
    if isinstance(agent, str):
        spec = parse_spec(agent)
        entrant = Entrant(spec.name, spec)
    else:
        entrant = Entrant(default_name(agent), target=agent)
    if name is not None:
        entrant = replace(entrant, name=name, named_by_user=True)
    if str(entrant.name).strip() in built_in_agents() and entrant.stored_spec != entrant.name:
        raise BenchError(f"{entrant.name!r} is the name of a built-in agent. {RENAME}")
    return entrant


def _is_default(name: str, agent: Any) -> bool:
    return type(agent).__module__ == built_in_agents()[name].module and agent == make_agent(name)
