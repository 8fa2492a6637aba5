"""Keep a ball on a curved beam by nudging it. Each step on the beam pays, and a fall ends it all.

A nudge misfires into another, mildly in some worlds and heavily in others.
"""

import numpy as np

from simudice_bench.envs.worlds.chance import between
from simudice_bench.envs.worlds.world import World

HORIZON, MIN_GAP = 50, 10.0
REACH, FASTEST = 8, 2  # positions and speeds run from minus these to plus these


def draw(rng: np.random.Generator) -> World:
    speeds = 2 * FASTEST + 1
    fallen = (2 * REACH + 1) * speeds
    states, intended, outcome = np.ogrid[: fallen + 1, :3, :6]
    position, speed = states // speeds - REACH, states % speeds - FASTEST
    nudge, rolls = np.divmod(outcome, 2)
    misfire = between(rng, 0.05, 0.5)
    slope = (np.abs(position) * between(rng, 0.08, 0.16)).clip(0, 1)
    probabilities = np.where(nudge == intended, 1 - misfire, misfire / 2)
    probabilities = probabilities * np.where(rolls, slope, 1 - slope)
    speed = (speed + nudge - 1 + rolls * np.sign(position)).clip(-FASTEST, FASTEST)
    stays = np.abs(position + speed) <= REACH
    next_states = np.where(stays, (position + speed + REACH) * speeds + speed + FASTEST, fallen)
    start = np.arange(REACH - 2, REACH + 3) * speeds + FASTEST
    return World(next_states, probabilities, stays * 1.0, start, endings=fallen)
