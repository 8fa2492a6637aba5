"""Make six choices down a tree in which every branch has its own, very noisy, payment.

Episodes are short, an action means something else at each node, and lucky draws look like skill.
"""

import numpy as np

from simudice_bench.envs.worlds.chance import between
from simudice_bench.envs.worlds.world import World

HORIZON, MIN_GAP = 6, 1.5
BRANCHES = 3


def draw(rng: np.random.Generator) -> World:
    nodes = (BRANCHES**HORIZON - 1) // (BRANCHES - 1)
    node, intended, taken = np.ogrid[: nodes + 1, :BRANCHES, :BRANCHES]
    slip = between(rng, 0, 0.2)
    return World(
        np.minimum(node * BRANCHES + taken + 1, nodes),
        np.where(taken == intended, 1 - slip, slip / (BRANCHES - 1)),
        between(rng, -1, 1, (nodes + 1, 1, BRANCHES)),
        start=0,
        endings=nodes,
        reward_noise=between(rng, 0.5, 1.5),
    )
