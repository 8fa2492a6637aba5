"""Gather the five discs of the Towers of Hanoi on one peg, from any position.

Moves are certain and each has a cost. An illegal one changes nothing and costs much more.
"""

import numpy as np

from simudice_bench.envs.worlds.chance import between
from simudice_bench.envs.worlds.world import World

HORIZON, MIN_GAP = 60, 15.0
DISCS = 5
MOVES = np.array([(0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1), (0, 0)])  # the last is to wait


def draw(rng: np.random.Generator) -> World:
    places = 3 ** np.arange(DISCS + 1)
    states = np.arange(places[-1])[:, None]
    pegs = states // places[:-1] % 3  # (S, discs), the smallest disc first
    on_peg = pegs[:, None] == np.arange(3)[:, None]
    top = np.where(on_peg.any(axis=2), on_peg.argmax(axis=2), DISCS)
    source, target = MOVES.T
    legal = (top[:, source] < top[:, target]) | (source == target)
    next_states = states + legal * (target - source) * places[top[:, source]]
    costs = np.where(legal, 1.0, between(rng, 2, 12))
    rewards = (next_states == 0) * between(rng, 0, 30) - costs
    return World(next_states[..., None], 1.0, rewards[..., None], start=states[1:, 0], goals=0)
