"""List the families of worlds, and collect episodes in a world that is drawn from one."""

import numpy as np

from simudice_bench.envs.collected import Collected
from simudice_bench.envs.worlds.behaviors import BEHAVIORS
from simudice_bench.envs.worlds.ranked import (
    deep_sea,
    fishery,
    garnet,
    inventory,
    lake,
    riverswim,
    rooms,
    wet_chicken,
)
from simudice_bench.envs.worlds.tuning import (
    balance,
    hanoi,
    racetrack,
    rally,
    repair,
    switches,
    tree,
    workshop,
)
from simudice_bench.envs.worlds.world import draw_world

RANKED = deep_sea, fishery, garnet, inventory, lake, riverswim, rooms, wet_chicken
TUNING = balance, hanoi, racetrack, rally, repair, switches, tree, workshop
FAMILIES = {each.__name__.rpartition(".")[2].replace("_", "-"): each for each in RANKED + TUNING}


def collect(family: str, behavior: str, episodes: int, rng: np.random.Generator) -> Collected:
    return BEHAVIORS[behavior](draw_world(FAMILIES[family], family, rng), episodes, rng)
