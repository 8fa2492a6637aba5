"""Walk from anywhere in twenty rooms, joined by narrow doors, to one goal. Every step has a cost.

Tests joining pieces of different episodes into short paths, when most states have little data.
"""

import numpy as np

from simudice_bench.envs.worlds.chance import below, between
from simudice_bench.envs.worlds.world import World, coordinates, neighbours

HORIZON, MIN_GAP = 60, 20.0
ROWS, COLUMNS, ROOM = 20, 25, 5


def draw(rng: np.random.Generator) -> World:
    cells = np.arange(ROWS * COLUMNS)[:, None]
    row, column = np.divmod(cells, COLUMNS)
    room = (row // ROOM * COLUMNS + column // ROOM).ravel()
    beside = neighbours(ROWS, COLUMNS)
    # A wall belongs to the room north or west of it, and has one door somewhere along it.
    owner, runs_down = np.minimum(room[cells], room[beside]), np.array([0, 1, 0, 1])
    door = below(rng, ROOM, (room.max() + 1, 2))[owner, runs_down]
    passable = (room[cells] == room[beside]) | (np.where(runs_down, row, column) % ROOM == door)
    next_states = np.where(passable, beside, cells)[..., None]
    goal = below(rng, len(cells))
    rewards = (next_states == goal) * between(rng, 5, 20) - 1
    start = np.flatnonzero(cells != goal)
    return World(next_states, 1.0, rewards, start, goals=goal, cells=coordinates(ROWS, COLUMNS))
