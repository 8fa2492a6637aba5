"""Read the tables off the real `minigrid` package, by breadth-first search from its resets.

pip install minigrid
python datasets/minigrid/build.py [TASK]... [--out FOLDER]
A table that differs from the shipped one gives status 1, and is not written.
"""

import argparse
import io
import sys
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from minigrid.wrappers import ImgObsWrapper

from simudice_bench.envs.minigrid.tasks import CHECKSUMS, FAILED, GOAL, HORIZON, RUNNING, Layouts
from simudice_bench.files import write_atomically
from simudice_bench.seeding import array_checksum

REAL_ENVS: dict[str, tuple[str, dict[str, Any]]] = {
    "minigrid-doorkey": ("MiniGrid-DoorKey-8x8-v0", {}),
    "minigrid-lava": ("MiniGrid-LavaCrossingS9N2-v0", {}),
    "minigrid-unlock": ("MiniGrid-Unlock-v0", {}),
    "minigrid-doorkey7": ("MiniGrid-DoorKey-8x8-v0", {"size": 7}),
    "minigrid-lava1": ("MiniGrid-LavaCrossingS9N1-v0", {}),
}
RESETS = 20_000  # every layout of every task has turned up within a third of these
STARTS = 100  # the most that one layout keeps


class Snapshot(NamedTuple):
    """All that can change within a layout."""

    position: tuple[int, int]
    direction: int
    items: tuple[tuple[int, int] | None, ...]  # None while it is carried
    doors: tuple[tuple[bool, bool], ...]  # open, locked


def make_real_env(name: str) -> gym.Env:
    """The environment that a task stands for. Its observations are the 7 x 7 x 3 views."""
    env_id, arguments = REAL_ENVS[name]
    return ImgObsWrapper(gym.make(env_id, max_steps=HORIZON, **arguments))


def search_layouts(name: str) -> Layouts:
    """Every state that can be reached from the first starts of each layout."""
    env = make_real_env(name).unwrapped
    layouts = _find_layouts(env)
    numbers: dict[bytes, int] = {}
    rows: list[tuple] = []
    starts: list[int] = []
    seeds: list[int] = []
    for layout, found in enumerate(layouts):
        starts += range(len(rows), len(rows) + len(found))
        seeds += found.values()
        env.reset(seed=seeds[-1])
        rows += [
            (layout, numbers.setdefault(view, len(numbers)), ending, moves)
            for view, ending, moves in _search(_Scene(env), list(found))
        ]
    layout_of, observations, endings, moves = zip(*rows, strict=True)
    views = np.frombuffer(b"".join(numbers), np.uint8).reshape(len(numbers), 7, 7, 3)
    arrays = observations, layout_of, endings, moves, starts, seeds
    return Layouts(views, *(np.array(each, "<i4") for each in arrays))


class _Scene:
    """The objects of the layout that `env` was last reset to."""

    def __init__(self, env: Any) -> None:
        self.env = env
        objects = [each for each in env.grid.grid if each is not None]
        self.items = [each for each in objects if each.can_pickup()]
        self.doors = [each for each in objects if each.type == "door"]

    def layout(self) -> tuple:
        """What no action can move, and the kinds of the items."""
        cells = (None if each in self.items else each for each in self.env.grid.grid)
        return tuple(each and each.encode() for each in (*cells, *self.items))

    def snapshot(self) -> Snapshot:
        env = self.env
        return Snapshot(
            _cell(env.agent_pos),
            int(env.agent_dir),
            tuple(None if item is env.carrying else _cell(item.cur_pos) for item in self.items),
            tuple((door.is_open, door.is_locked) for door in self.doors),
        )

    def restore(self, state: Snapshot) -> None:
        env = self.env
        for item in self.items:
            if item is not env.carrying:
                env.grid.set(*item.cur_pos, None)
        env.agent_pos, env.agent_dir = state.position, state.direction
        env.carrying, env.step_count = None, 0
        for item, cell in zip(self.items, state.items, strict=True):
            if cell is None:
                env.carrying = item
            else:
                env.put_obj(item, *cell)
        for door, flags in zip(self.doors, state.doors, strict=True):
            door.is_open, door.is_locked = flags


def _cell(position: Any) -> tuple[int, int]:
    return int(position[0]), int(position[1])


def _find_layouts(env: Any) -> list[dict[Snapshot, int]]:
    """For each layout, its first distinct starts and the reset seed that gives each."""
    layouts: dict[tuple, dict[Snapshot, int]] = {}
    for seed in range(RESETS):
        env.reset(seed=seed)
        scene = _Scene(env)
        starts = layouts.setdefault(scene.layout(), {})
        if len(starts) < STARTS:
            starts.setdefault(scene.snapshot(), seed)
    return list(layouts.values())


def _search(scene: _Scene, starts: list[Snapshot]) -> list[tuple[bytes, int, list[int]]]:
    """Each state's view, its ending, and how many states further on each action leads."""
    env, rows = scene.env, []
    queue = [(start, RUNNING) for start in starts]
    numbers = {start: number for number, start in enumerate(starts)}
    observe, env.gen_obs = env.gen_obs, dict  # drawing the view is most of a step's cost
    for number, (state, ending) in enumerate(queue):
        scene.restore(state)
        view, moves = observe()["image"].tobytes(), [0] * env.action_space.n
        for action in range(env.action_space.n if ending == RUNNING else 0):
            scene.restore(state)
            _, reward, terminated, _, _ = env.step(action)
            after = scene.snapshot()
            if after not in numbers:
                numbers[after] = len(queue)
                queue.append((after, GOAL if reward else FAILED if terminated else RUNNING))
            moves[action] = numbers[after] - number
        rows.append((view, ending, moves))
    del env.gen_obs
    return rows


def write_table(layouts: Layouts, path: Path) -> None:
    """Write an `.npz` file packed with LZMA, which makes it a third of NumPy's own size."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_LZMA) as archive:
        for name, array in layouts._asdict().items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, array)
    write_atomically(path, content.getvalue())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", metavar="TASK", nargs="*", help="By default, all of them.")
    parser.add_argument("--out", metavar="FOLDER", type=Path, help="Write the tables there.")
    arguments = parser.parse_args()
    if not REAL_ENVS.keys() >= set(arguments.tasks):
        parser.error(f"Choose tasks from: {', '.join(REAL_ENVS)}.")
    status = 0
    for name in arguments.tasks or REAL_ENVS:
        layouts = search_layouts(name)
        found = f"{name}: {len(layouts.layouts):,} states and {len(layouts.views):,} observations"
        if not array_checksum(*layouts).startswith(CHECKSUMS[name]):
            print(f"{found}, which DIFFER from the shipped table. Please report your versions.")
            status = 1
            continue
        if arguments.out:
            write_table(layouts, arguments.out / f"{name.removeprefix('minigrid-')}.npz")
        print(f"{found}, as shipped.")
    return status


if __name__ == "__main__":
    sys.exit(main())
