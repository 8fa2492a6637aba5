"""Open the drawn sources, whose seed makes the episodes and perhaps the behaviour and the task."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.draws import Draw
from simudice_bench.data.origin import Origin
from simudice_bench.data.suites import DEFINITIONS, id_parts, suite_of
from simudice_bench.errors import BenchError
from simudice_bench.files import shipped
from simudice_bench.seeding import stream

if TYPE_CHECKING:
    from simudice_bench.envs.collected import Collected

PINS_FILE = "drawn.json"
DRAWS_OTHERWISE = (
    "draws other data here than it did for the leaderboard, so its scores would not be comparable. "
    "Reinstall simudice-bench, and report your library versions if that does not help."
)


@dataclass(frozen=True, eq=False)
class DrawnSource:
    """Ids share no randomness, even at one seed, since intervals take datasets as independent."""

    id: str
    horizon: int
    n_episodes: int
    # It takes the names of the task and the behaviour, and the number of episodes.
    collect: Callable[[str, str, int, np.random.Generator], "Collected"]
    environment: str = ""

    @property
    def checksum(self) -> str:
        """This is constant, as what an id draws never changes. Seed 0's pin holds it to that."""
        return hashlib.sha256(f"{self.id} {self.n_episodes}".encode()).hexdigest()

    def draw(self, seed: int) -> Draw:
        rng = stream("draw", self.id, seed)
        task, steps, expected_return, behavior, reset_seeds, features = self.collect(
            *id_parts(self.id), self.n_episodes, rng
        )
        recipe = {"drawn_from": self.id, "seed": int(seed)}
        origin = Origin(
            self.id, recipe=recipe, behavior=behavior, reset_seeds=reset_seeds, task=task
        )
        data = Dataset.unchecked(
            **steps._asdict(),
            n_states=task.n_states,
            n_actions=task.table.n_actions,
            horizon=self.horizon,
            origin=origin,
            features=features,
        )
        pin = pins().get(self.id) if seed == 0 else None
        if pin and pin["n_episodes"] == data.n_episodes and pin["episodes"] != data.checksum:
            raise BenchError(f"{self.id} {DRAWS_OTHERWISE}")
        return Draw(task, data, expected_return)


def open_drawn(dataset_id: str) -> DrawnSource:
    """Open the source of an id for which `is_drawn` holds, and import only what it needs."""
    match DEFINITIONS[str(suite_of(dataset_id))].drawn_by:
        case "worlds":
            from simudice_bench.envs.worlds.families import FAMILIES, collect

            return DrawnSource(dataset_id, FAMILIES[id_parts(dataset_id)[0]].HORIZON, 500, collect)
        case "sepsis":
            from simudice_bench.envs import sepsis

            return DrawnSource(dataset_id, sepsis.HORIZON, 100_000, sepsis.collect)
        case "minigrid":
            from simudice_bench.envs.minigrid import behaviors, tasks

            return DrawnSource(dataset_id, tasks.HORIZON, 1_000, behaviors.collect)
    from simudice_bench.data.recipe import Recipe, collect_fresh
    from simudice_bench.envs.environments import HORIZON

    return DrawnSource(dataset_id, HORIZON, Recipe.episodes, collect_fresh)


@cache
def pins() -> dict[str, dict[str, Any]]:
    """Return the checksums of what seed 0 drew for each id, which every machine must draw too."""
    return json.loads((shipped("datasets") / PINS_FILE).read_bytes())


def pin_of(data: Dataset) -> dict[str, Any]:
    environment = data.own_task().table.checksum
    return {"n_episodes": data.n_episodes, "episodes": data.checksum, "environment": environment}
