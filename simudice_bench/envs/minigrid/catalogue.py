"""The MiniGrid tasks: which real environment each stands for, and where its table is kept."""

from pathlib import Path
from typing import NamedTuple

from simudice_bench.files import shipped

HORIZON = 100  # MiniGrid's `max_steps`
REWARD_DECAY = 0.9 / HORIZON  # success on step t pays 1 - 0.9 t / max_steps


class RealEnv(NamedTuple):
    id: str  # in the `minigrid` package
    checksum: str  # the start of the frozen table's
    arguments: tuple[tuple[str, int], ...] = ()


MINIGRID_TASKS = {
    "minigrid-doorkey": RealEnv("MiniGrid-DoorKey-8x8-v0", "7faa138f88d06f79"),
    "minigrid-lava": RealEnv("MiniGrid-LavaCrossingS9N2-v0", "08e2005929be4159"),
    "minigrid-unlock": RealEnv("MiniGrid-Unlock-v0", "a921779167cc846d"),
    "minigrid-doorkey7": RealEnv("MiniGrid-DoorKey-8x8-v0", "b50b0ae6bd901e68", (("size", 7),)),
    "minigrid-lava1": RealEnv("MiniGrid-LavaCrossingS9N1-v0", "bc22c7e599130222"),
}


def table_file(name: str, root: Path | None = None) -> Path:
    return (root or shipped("datasets")) / "minigrid" / f"{name.removeprefix('minigrid-')}.npz"
