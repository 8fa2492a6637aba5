"""Play a short rally with sixteen shots. Winning the point pays 1, and nothing else pays.

A shot only tilts the odds of what follows, so chance hides its effect and most pairs are rare.
"""

import numpy as np

from simudice_bench.envs.worlds.chance import between, distributions, normalised, permutations
from simudice_bench.envs.worlds.world import World

HORIZON, MIN_GAP = 20, 0.08
POSITIONS, SHOTS, REPLIES = 30, 16, 18


def draw(rng: np.random.Generator) -> World:
    lost, won = POSITIONS, POSITIONS + 1
    advantage = between(rng, -1, 1, POSITIONS + 2)
    advantage[lost], advantage[won] = -1, 1
    replies = permutations(rng, POSITIONS + 2, POSITIONS)[:, :REPLIES]
    next_states = np.column_stack((replies, np.tile([lost, won], (len(replies), 1))))[:, None]
    finish, wins = between(rng, 0.12, 0.25), 0.5 + 0.4 * advantage
    usual = (1 - finish) * distributions(rng, len(replies), REPLIES)
    usual = np.column_stack((usual, finish * (1 - wins), finish * wins))[:, None]
    quality = between(rng, -1, 1, (len(replies), SHOTS, 1)) * between(rng, 0.4, 0.9)
    probabilities = normalised(usual * (1 + quality * advantage[next_states]))
    rewards = (next_states == won) * 1.0
    return World(next_states, probabilities, rewards, np.arange(lost), goals=won, endings=lost)
