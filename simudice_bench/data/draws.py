"""What a source is: something that gives each seed a task and episodes."""

from dataclasses import dataclass
from typing import Protocol

from simudice_bench.data.dataset import Dataset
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
        """The checksum of the table; empty for a drawn source."""

    @property
    def horizon(self) -> int: ...

    @property
    def n_episodes(self) -> int:
        """In each draw."""

    def draw(self, seed: int) -> Draw: ...
