"""What the engine asks of a track, and the trials that it runs for one."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple
from weakref import WeakKeyDictionary

from simudice_bench.data.dataset import Dataset
from simudice_bench.harness.specs import Registry
from simudice_bench.results.trials import DatasetKey, MethodTrials, Schema, TrialKey

if TYPE_CHECKING:
    from simudice_bench.data.sources import Draw, Source
    from simudice_bench.harness.methods import Method

_prepared: WeakKeyDictionary = WeakKeyDictionary()  # for as long as each draw lives


@dataclass(frozen=True, eq=False)
class Prepared:
    """A draw, split into what a worker gets and what it must never see."""

    data: Dataset
    given: Any  # whatever else the track's `call` needs
    truth: Any


class Track(ABC):
    """`sample` and `call` run in a worker, so a track's module imports what is slow on use."""

    schema: Schema
    arguments: tuple[str, ...]  # that a method is called with
    entry = "__call__"  # the attribute of a class or an object that is called
    worst: ClassVar[dict[str, float]] = {}  # the metrics of a failed trial that are not NaN

    @abstractmethod
    def registry(self) -> Registry:
        """The methods that have short names."""

    @abstractmethod
    def standard_grid(self, dataset_id: str) -> tuple[tuple[int, ...], int]:
        """The sizes and the number of seeds, unless a run gives its own."""

    @abstractmethod
    def dataset_key(self, source: "Source") -> DatasetKey: ...

    @abstractmethod
    def prepare(self, draw: "Draw") -> Prepared: ...

    def sample(self, data: Dataset, episodes: int, seed: int) -> Dataset:
        return data.sample(episodes, seed)

    @abstractmethod
    def call(self, method: Callable[..., Any], question: "Question") -> Any:
        """Ask a fresh method, and check its answer."""

    @abstractmethod
    def score(self, answer: Any, truth: Any, case: int) -> dict[str, float]:
        """By metric. One that is left out is NaN."""

    def known(self, truth: Any, case: int) -> dict[str, float]:
        """The metrics that do not depend on the answer."""
        return {}

    def row(self, answer: Any, error: str, truth: Any, case: int) -> list[float]:
        values = self.known(truth, case) | (
            self.worst if error else self.score(answer, truth, case)
        )
        return [values.get(metric, math.nan) for metric in self.schema.metrics]

    def audit(self, trials: MethodTrials) -> Iterable[str]:
        """Faults in stored trials that can be seen without running any."""
        return ()

    @abstractmethod
    def warm_up(self, method: Callable[..., Any], tiny: Dataset) -> None:
        """Call a built-in method on two states and two actions."""

    def describe(self, target: Any) -> dict[str, Any]:
        """What a method says of itself, for its record."""
        return {}

    def prepared(self, draw: "Draw") -> Prepared:
        known = _prepared.setdefault(draw, {})
        if type(self) not in known:
            known[type(self)] = self.prepare(draw)
        return known[type(self)]


class Question(NamedTuple):
    sample: Dataset
    given: Any
    case: int
    names: tuple[str, int, int]  # the draw's checksum, the size and the seed: a stream's name


@dataclass(frozen=True, eq=False)
class Grid:
    """A source, with the sizes and seeds that a run covers."""

    source: "Source"
    dataset: DatasetKey
    sizes: tuple[int, ...]
    seeds: int

    def trials(self, method: "Method") -> list["Trial"]:
        keys = (TrialKey(self.dataset, n, seed) for seed in range(self.seeds) for n in self.sizes)
        return [Trial(method, self.source, key) for key in keys]


class Trial(NamedTuple):
    method: "Method"
    source: "Source"
    key: TrialKey
