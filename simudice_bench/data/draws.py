"""Define a source, which gives each seed a task and episodes."""

from dataclasses import dataclass
from typing import Protocol

from simudice_bench.data.dataset import Dataset
from simudice_bench.mdp.task import Task


@dataclass(frozen=True, eq=False)
class Draw:
    """One seed gets this. A trial's episodes are `data.sample(size, seed)`."""

    task: Task
    data: Dataset  # with its origin, which a track strips
    behavior_return: float


class Source(Protocol):
    """A source can be pickled, and drawn from by several threads at once."""

    @property
    def id(self) -> str: ...

    @property
    def checksum(self) -> str:
        """This identifies the episodes, or all that decides what a seed draws."""

    @property
    def environment(self) -> str:
        """This is the checksum of the table, or empty for a drawn source."""

    @property
    def horizon(self) -> int: ...

    @property
    def n_episodes(self) -> int:
        """Each draw has this many episodes."""

    def draw(self, seed: int) -> Draw: ...
