"""An agent whose settings can be changed, in whichever form it was given."""

import dataclasses
import inspect
from functools import partial
from typing import Any

from simudice_bench.errors import BenchError
from simudice_bench.methods.describe import default_name
from simudice_bench.methods.loading import import_target
from simudice_bench.methods.specs import parse_spec
from simudice_bench.runs.search_space import EXAMPLE, Settings, settings_text
from simudice_bench.tracks.agents import agent_registry


class Tunable:
    """`fixed` holds the parameters that came with it, as in `cql[gamma=0.9]`."""

    def __init__(self, agent: Any) -> None:
        self._agent, self._spec, self.fixed = agent, None, Settings()
        if isinstance(agent, str):
            self._spec = parse_spec(agent, agent_registry())
            self.fixed = self._spec.parameters
            self._prefix = self._spec.short_name or f"{self._spec.location}:{self._spec.attribute}"
            self.name = self._spec.name.removesuffix(self._spec.suffix)
            return
        if isinstance(agent, partial) and not agent.args:
            self._agent, self.fixed = agent.func, agent.keywords
        self.name = default_name(self._agent)

    def declared_space(self) -> list[dict[str, Any]]:
        """Its `search_space`, less the parameters that are fixed."""
        space = getattr(self._target(), "search_space", None)
        if space is None:
            raise BenchError(f"{self.name} declares no search_space. Give a grid, {EXAMPLE}.")
        grids = space if isinstance(space, list | tuple) else [space]
        free = ({k: v for k, v in grid.items() if k not in self.fixed} for grid in grids)
        return [grid for grid in free if grid]

    def name_with(self, settings: Settings) -> str:
        return f"{self.name}[{settings_text(self.fixed | settings)}]"

    def spec_with(self, settings: Settings) -> str | None:
        """None for an agent that exists only in memory."""
        return f"{self._prefix}[{settings_text(self.fixed | settings)}]" if self._spec else None

    def object_with(self, settings: Settings) -> partial:
        target, given = self._target(), self.fixed | settings
        if inspect.isclass(target):
            return partial(target, **given)
        if dataclasses.is_dataclass(target):
            own = [each.name for each in dataclasses.fields(target) if each.init]
            kind: Any = type(target)
            return partial(kind, **{key: getattr(target, key) for key in own} | given)
        if not callable(fit := getattr(target, "fit", target)):
            raise BenchError(f"{target!r} is not an agent. Give one spec, class or function.")
        return partial(fit, **given)

    def _target(self) -> Any:
        return import_target(self._spec)[1] if self._spec else self._agent
