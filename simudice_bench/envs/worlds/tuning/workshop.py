"""Work for a small wage, or spend many steps building six tools, of which only the last two pay.

An investment repays itself long after it is made, so a low discount settles for the wage.
"""

import numpy as np

from simudice_bench.envs.worlds.chance import below, between
from simudice_bench.envs.worlds.world import World

HORIZON, MIN_GAP = 70, 15.0
TOOLS = 6


def draw(rng: np.random.Generator) -> World:
    owned, action, succeeds = np.ogrid[: 2**TOOLS, : TOOLS + 1, :2]
    tools = np.arange(TOOLS)
    # A tool needs the one or two before it. The last action is to work.
    needs = np.append((1 + 2 * below(rng, 2, TOOLS)) << tools >> 2, 0)[action]
    builds = (action < TOOLS) & (owned & needs == needs)
    next_states = owned | (builds * succeeds) << action
    odds = between(rng, 0.15, 0.5, TOOLS + 1)[action]
    wage = between(rng, 0.1, 0.3) + between(rng, 0.2, 0.5) * (owned >> TOOLS - 2 & 1)
    wage = wage + between(rng, 0.7, 1.5) * (owned >> TOOLS - 1)
    rewards = np.where(action == TOOLS, wage, -between(rng, 0, 0.3, TOOLS + 1)[action])
    probabilities = np.where(succeeds, odds, 1 - odds)
    return World(next_states, probabilities, rewards, start=0, reward_noise=between(rng, 0.8, 1.8))
