"""Drive a long road against the clock with pedals that sometimes fail. A bend taken fast crashes.

Every step has a cost, the goal is far away, and a catastrophe lies next to the best path.
"""

import numpy as np

from simudice_bench.envs.worlds.chance import below, between, permutations
from simudice_bench.envs.worlds.world import World

HORIZON, MIN_GAP = 70, 20.0
LENGTH, SPEEDS, BENDS = 99, 5, 6


def draw(rng: np.random.Generator) -> World:
    finished, crashed = LENGTH * SPEEDS, LENGTH * SPEEDS + 1
    states, pedal, works = np.ogrid[: crashed + 1, :3, :2]
    position, speed = np.divmod(states, SPEEDS)
    speed = (speed + works * (pedal - 1)).clip(0, SPEEDS - 1)
    limits = np.full(LENGTH + SPEEDS, SPEEDS)
    limits[8 + permutations(rng, LENGTH - 8)[:BENDS]] = 1 + below(rng, 3, BENDS)
    ahead = np.arange(1, SPEEDS)
    too_fast = (ahead <= speed[..., None]) & (
        limits[position[..., None] + ahead] < speed[..., None]
    )
    moved = np.minimum((position + speed) * SPEEDS + speed, finished)
    next_states = np.where(too_fast.any(axis=-1), crashed, moved)
    prize, damage = between(rng, 0, 30), between(rng, 70, 120)
    rewards = prize * (next_states == finished) - damage * (next_states == crashed) - 1
    failure = between(rng, 0.02, 0.25)
    probabilities = np.where(works, 1 - failure, failure)
    start = np.arange(5) * SPEEDS
    return World(next_states, probabilities, rewards, start, goals=finished, endings=crashed)
