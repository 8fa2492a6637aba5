"""Each step sinks one row, and only going right every time finds the treasure (Osband et al.).

Tests stitching one exact path out of episodes that all leave it, when each step on it has a cost.
"""

import numpy as np

from simudice_bench.envs.worlds.chance import between
from simudice_bench.envs.worlds.world import World

HORIZON, MIN_GAP = 26, 0.3
DEPTH = HORIZON


def draw(rng: np.random.Generator) -> World:
    row, column = (each[:, None, None] for each in np.tril_indices(DEPTH + 1))
    right = np.array([0, 1])[:, None]
    new_row = np.minimum(row + 1, DEPTH)
    new_column = (column + 2 * right - 1).clip(0, new_row)
    next_states = new_row * (new_row + 1) // 2 + new_column
    treasure = len(row) - 1
    cost = between(rng, 0.01, 0.1) / DEPTH
    return World(
        next_states,
        1.0,
        (next_states == treasure) - cost * right,
        start=0,
        goals=treasure,
        endings=np.flatnonzero(row == DEPTH),
        cells=np.column_stack((row.ravel(), column.ravel())),
        shuffle_each_state=True,
    )
