"""A boat earns more the nearer it stays to a waterfall, as in Scholl et al. (2022).

Tests telling apart actions of similar value under heavy turbulence. A seed draws the river.
"""

import numpy as np

from simudice_bench.envs.worlds.chance import between
from simudice_bench.envs.worlds.world import World

HORIZON, MIN_GAP = 15, 3.0
SIZE = 5
STROKES = np.array([(0, 0), (-1, 0), (-2, 0), (0, -1), (0, 1)])  # along the river, and across it


def draw(rng: np.random.Generator) -> World:
    return river(flow=between(rng, 0.45, 0.7), turbulence=between(rng, 3.1, 3.9))


def river(flow: float, turbulence: float) -> World:
    """The published river has flow 0.6 and turbulence 3.5."""
    x, y = np.divmod(np.arange(SIZE * SIZE)[:, None, None], SIZE)
    along, across = STROKES.T[:, None, :, None]
    centre, spread = x + along + flow * y, turbulence - flow * y
    edges = np.arange(SIZE) + 0.5
    upstream = ((edges - centre + spread) / (2 * spread)).clip(0, 1)
    new_x = np.arange(SIZE + 1)  # the last is over the waterfall, and starts again at (0, 0)
    afloat = new_x < SIZE
    next_states = afloat * (new_x * SIZE + (y + across).clip(0, SIZE - 1))
    probabilities = np.diff(upstream, prepend=0.0, append=1.0)
    return World(next_states, probabilities, afloat * new_x * 1.0, start=0)
