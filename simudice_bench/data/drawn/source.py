"""What the drawn sources share: turning a seed into a stream, and a log into a dataset."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.drawn.pins import check_episodes
from simudice_bench.data.draws import Draw
from simudice_bench.data.origin import Origin
from simudice_bench.envs.worlds.behaviors import Log
from simudice_bench.seeding import stream


@dataclass(frozen=True, eq=False)
class DrawnSource:
    """Ids share no randomness, even at one seed, since intervals take datasets as independent."""

    id: str
    horizon: int
    n_episodes: int
    collect: Callable[[str, int, np.random.Generator], Log]  # from the id and `n_episodes`
    features: np.ndarray | None = None
    environment: str = ""

    @property
    def checksum(self) -> str:
        """Constant, as what an id draws never changes. Seed 0's pin holds it to that."""
        return hashlib.sha256(f"{self.id} {self.n_episodes}".encode()).hexdigest()

    def draw(self, seed: int) -> Draw:
        log = self.collect(self.id, self.n_episodes, stream("draw", self.id, seed))
        recipe = {"drawn_from": self.id, "seed": int(seed)}
        data = Dataset.unchecked(
            **log.steps._asdict(),
            n_states=log.task.n_states,
            n_actions=log.task.table.n_actions,
            horizon=self.horizon,
            origin=Origin(
                self.id,
                recipe=recipe,
                behavior=log.policy,
                reset_seeds=log.reset_seeds,
                task=log.task,
            ),
            features=self.features,
        )
        if seed == 0:
            check_episodes(data)
        return Draw(log.task, data, log.expected_return)
