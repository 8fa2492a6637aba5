"""Turn on all seven lamps with switches that flip one or two each. Some patterns blow the fuse.

A press may hit a neighbouring switch, by the same odds everywhere. Only success pays.
"""

import numpy as np

from simudice_bench.envs.worlds.chance import below, between, permutations
from simudice_bench.envs.worlds.world import World

HORIZON, MIN_GAP = 40, 0.25
LAMPS = 7


def draw(rng: np.random.Generator) -> World:
    lamps, lit = np.arange(LAMPS), 2**LAMPS - 1
    # A switch flips its own lamp and perhaps an earlier one, so every pattern can be reached.
    flips = (1 << lamps) | (1 << below(rng, lamps + 1, LAMPS))
    pressed = (lamps[:, None] + np.array([0, 1, -1])) % LAMPS
    next_states = np.arange(lit + 1)[:, None, None] ^ flips[pressed]
    misfire, lean = between(rng, 0.1, 0.7), between(rng, 0.3, 0.7)
    probabilities = np.array([1 - misfire, misfire * lean, misfire * (1 - lean)])
    fuses = 1 + permutations(rng, lit - 1)[: 8 + below(rng, 16)]
    rewards = (next_states == lit) * 1.0
    return World(next_states, probabilities, rewards, start=0, goals=lit, endings=fuses)
