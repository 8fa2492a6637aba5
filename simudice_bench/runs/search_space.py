"""The settings that a search tries: grids of values, taken in rounds, within a budget."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from simudice_bench.errors import BenchError, check_integer
from simudice_bench.limits import MAX_GRID
from simudice_bench.methods.specs import parse_value
from simudice_bench.seeding import stream

Settings = dict[str, Any]  # a value for each parameter
EXAMPLE = "such as {'alpha': [0.01, 0.1]}, or --try alpha=0.01,0.1"


@dataclass(frozen=True)
class SearchSpace:
    """Each round is a grid, and starts from the best settings of the rounds before it."""

    rounds: list[dict[str, list[Any]]]

    @classmethod
    def of(cls, space: Any) -> "SearchSpace":
        """From one grid or a list of them."""
        grids = space if isinstance(space, list | tuple) else [space]
        if not grids or not all(isinstance(grid, Mapping) and grid for grid in grids):
            raise BenchError(f"Give the values to try for each parameter, {EXAMPLE}.")
        checked = cls([{key: _values(key, each) for key, each in grid.items()} for grid in grids])
        check_integer("The number of settings in the grid", checked.size, 1, MAX_GRID)
        return checked

    @property
    def size(self) -> int:
        """At most: rounds may share settings."""
        return sum(math.prod(map(len, grid.values())) for grid in self.rounds)

    @property
    def start(self) -> Settings:
        """Each parameter's first value, which it keeps until its round."""
        settings: Settings = {}
        for grid in self.rounds:
            settings |= {key: values[0] for key, values in grid.items() if key not in settings}
        return settings


def untried(
    grid: dict[str, list[Any]], best: Settings, tried: Iterable[str], most: int
) -> list[Settings]:
    """The grid's settings around `best`; if they are over `most`, always the same random few."""
    places = list(product(*grid.values()))
    known, chosen = set(tried), dict[int, Settings]()
    # A larger budget takes the same ones first, so it can resume a smaller search.
    for place in stream("search").random(len(places)).argsort(kind="stable"):
        if len(chosen) == most:
            break
        settings = best | dict(zip(grid, places[place], strict=True))
        if settings_text(settings) not in known:
            chosen[place] = settings
    return [chosen[place] for place in sorted(chosen)]


def settings_text(settings: Settings) -> str:
    """As between the brackets of a spec."""
    return ",".join(f"{key}={value_text(value)}" for key, value in settings.items())


def value_text(value: Any) -> str:
    is_word = isinstance(value, str) and value.isidentifier() and parse_value(value) == value
    return value if is_word else repr(value)


def _values(key: Any, given: Any) -> list[Any]:
    if not (isinstance(key, str) and key.isidentifier()):
        raise BenchError(f"{key!r} cannot be a parameter's name. Give a grid {EXAMPLE}.")
    if isinstance(given, str | Mapping | set) or not hasattr(given, "__len__") or not len(given):
        raise BenchError(f"{key} needs a list of the values to try, not {given!r}.")
    check_integer(f"The number of values for {key}", len(given), 1, MAX_GRID)
    values = [each.tolist() if hasattr(each, "tolist") else each for each in given]
    texts = list(map(value_text, values))
    for value, text in zip(values, texts, strict=True):
        if not isinstance(value, int | float) and parse_value(text) != value:
            raise BenchError(
                f"{key} cannot be {text}: a setting is stored as text. Try numbers, words, True, "
                "False, None or lists of these, and let the agent look up what a word stands for."
            )
    return list(dict(zip(texts, values, strict=True)).values())
