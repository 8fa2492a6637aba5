"""Cross a frozen lake whose holes and slipperiness the seed draws. Only the far corner pays.

Tests keeping clear of a risk that the data shows only now and then, under a sparse reward.
"""

import numpy as np

from simudice_bench.envs.worlds.chance import between, permutations
from simudice_bench.envs.worlds.world import World, coordinates, neighbours

HORIZON, MIN_GAP = 60, 0.3
SIZE, HOLES = 9, 12


def draw(rng: np.random.Generator) -> World:
    goal = SIZE * SIZE - 1
    directions = (np.arange(4)[:, None] + np.array([-1, 0, 1])) % 4
    next_states = neighbours(SIZE, SIZE)[:, directions]
    slip = between(rng, 0.1, 0.4)
    probabilities = np.array([slip / 2, 1 - slip, slip / 2])
    holes = 1 + permutations(rng, goal - 1)[:HOLES]
    rewards = (next_states == goal) * 1.0
    return World(
        next_states,
        probabilities,
        rewards,
        start=0,
        goals=goal,
        endings=holes,
        cells=coordinates(SIZE, SIZE),
    )
