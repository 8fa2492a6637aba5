"""Run two machines that wear out, or stop the line to service one or both.

The world is small and never ends. Rewards are dense and noisy, and many actions are near in value.
"""

import numpy as np

from simudice_bench.envs.worlds.chance import between
from simudice_bench.envs.worlds.world import World

HORIZON, MIN_GAP = 40, 5.0
WEAR = 5, 4  # levels of each machine; the last is broken


def draw(rng: np.random.Generator) -> World:
    states, action, outcome = np.ogrid[: WEAR[0] * WEAR[1], :4, :4]
    machines = zip(
        WEAR, np.divmod(states, WEAR[1]), np.divmod(action, 2), np.divmod(outcome, 2), strict=True
    )
    next_states, probabilities, rewards = 0 * states, np.ones(1), np.zeros(1)
    for levels, wear, serviced, wears in machines:
        rate, broken = between(rng, 0.15, 0.4), wear == levels - 1
        next_states = next_states * levels + np.where(serviced, 0, wear + wears * ~broken)
        probabilities = probabilities * np.where(wears, rate, 1 - rate)
        output = (action == 0) * ~broken * (1 - between(rng, 0.05, 0.2) * wear)
        bill = between(rng, 0.2, 1) + broken * between(rng, 1, 4)
        rewards = rewards + output - serviced * bill
    return World(next_states, probabilities, rewards, start=0, reward_noise=between(rng, 1.5, 4))
