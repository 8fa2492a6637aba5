"""Set a yearly quota on a fish stock that regrows, and collapses for good if it runs too low.

Tests giving up a large catch now for later ones, when noisy prices blur what each quota earns.
"""

import numpy as np

from simudice_bench.envs.worlds.chance import between
from simudice_bench.envs.worlds.world import World

HORIZON, MIN_GAP = 50, 5.0
LEVELS, QUOTAS = 40, 6


def draw(rng: np.random.Generator) -> World:
    stock, quota, _ = np.ogrid[:LEVELS, :QUOTAS, :1]
    catch = np.minimum(stock, 2 * quota)
    left, capacity = stock - catch, LEVELS - 1
    growth, critical = between(rng, 0.35, 0.6), between(rng, 3, 7)
    expected = left + growth * (left - critical) * (1 - left / capacity)
    # The weather moves the stock by up to two levels, and a fraction rounds up by chance.
    whole, fraction = np.floor(expected), expected - np.floor(expected)
    weather = np.array([0, 1, 2, 3, 2, 1, 0]) / 9
    probabilities = (1 - fraction) * weather[1:] + fraction * weather[:-1]
    next_states = (whole + np.arange(-2, 4)).clip(0, capacity).astype(np.int64)
    return World(
        next_states,
        probabilities,
        catch / 4,
        start=np.arange(10, 20),
        endings=[0, 1, 2],
        reward_noise=between(rng, 0.5, 1.0),
    )
