"""Swim up a long river, or rest on the bank for a trifle (after Strehl and Littman, 2008).

Tests carrying a distant reward back along a noisy chain, past a small and certain one.
"""

import numpy as np

from simudice_bench.envs.worlds.chance import between
from simudice_bench.envs.worlds.world import World

HORIZON, MIN_GAP = 60, 2.0
STATES = 20


def draw(rng: np.random.Generator) -> World:
    states = np.arange(STATES)[:, None, None]
    next_states = (states + np.array([-1, 0, 1])).clip(0, STATES - 1)
    back, on = between(rng, 0.05, 0.15, STATES), between(rng, 0.35, 0.7, STATES)
    probabilities, rewards = np.zeros((2, STATES, 2, 3))
    probabilities[:, 0, 0] = 1
    probabilities[:, 1] = np.stack((back, 1 - back - on, on), axis=1)
    rewards[0, 0], rewards[-1, 1, 1:] = between(rng, 0.005, 0.05), 1
    return World(next_states, probabilities, rewards, start=0, shuffle_each_state=True)
