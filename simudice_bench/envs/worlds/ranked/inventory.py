"""Order stock for a shop whose demand switches between a slow and a busy season.

Tests choosing among ten actions of similar value, when chance decides most of each reward.
"""

import numpy as np

from simudice_bench.envs.worlds.chance import between, normalised
from simudice_bench.envs.worlds.world import World

HORIZON, MIN_GAP = 30, 8.0
SHELF, ORDERS, DEMANDS = 15, 10, 7  # how many levels each has, from 0


def draw(rng: np.random.Generator) -> World:
    season, stock, order, demand, new_season = np.ogrid[:2, :SHELF, :ORDERS, :DEMANDS, :2]
    usual = np.array([between(rng, 0.5, 2), between(rng, 3, 5)])
    demands = normalised((2.5 - np.abs(np.arange(DEMANDS) - usual[:, None])).clip(0))
    change = between(rng, 0.05, 0.2)
    on_shelf = np.minimum(stock + order, SHELF - 1)
    sold = np.minimum(on_shelf, demand)
    unit, delivery, storage = between(rng, 0.3, 0.5), between(rng, 1, 2), between(rng, 0.03, 0.1)
    columns = np.broadcast_arrays(
        new_season * SHELF + on_shelf - sold,
        demands[season, demand] * np.where(new_season == season, 1 - change, change),
        sold - unit * order - delivery * (order > 0) - storage * (on_shelf - sold),
    )
    next_states, probabilities, rewards = (each.reshape(2 * SHELF, ORDERS, -1) for each in columns)
    return World(next_states, probabilities, rewards, start=[0, SHELF])
