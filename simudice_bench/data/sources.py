"""Sources: what gives a trial its task and its episodes."""

from dataclasses import dataclass, replace
from typing import Any, Protocol

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.loading import load_dataset
from simudice_bench.data.scoring import behavior_return, dataset_task
from simudice_bench.mdp.task import Task


@dataclass(frozen=True, eq=False)
class Draw:
    """What one seed gets. A trial's episodes are `data.sample(size, seed)`."""

    task: Task
    data: Dataset  # with its origin, which a track strips
    behavior_return: float


class Source(Protocol):
    """Can be pickled, and drawn from by several threads at once."""

    @property
    def id(self) -> str: ...

    @property
    def checksum(self) -> str:
        """Of the episodes, or of all that decides what a seed draws."""

    @property
    def environment(self) -> str:
        """The checksum of the table; empty where each seed draws its own."""

    @property
    def horizon(self) -> int: ...

    @property
    def n_episodes(self) -> int:
        """In each draw."""

    def draw(self, seed: int) -> Draw: ...


@dataclass(frozen=True, eq=False)
class FrozenSource:
    """The same task and episodes for every seed, which only orders them."""

    id: str
    checksum: str
    environment: str
    horizon: int
    n_episodes: int
    only: Draw

    def draw(self, seed: int) -> Draw:
        return self.only


def open_source(dataset: str, env: Any = None, *, fresh: bool = False) -> Source:
    """Load a dataset and check it against its environment, or against `env`."""
    data = load_dataset(dataset)
    task = dataset_task(data, env)
    only = Draw(task, replace(data, horizon=task.horizon), behavior_return(data, task))
    checksums = data.checksum, task.table.checksum
    return FrozenSource(dataset, *checksums, task.horizon, data.n_episodes, only)
