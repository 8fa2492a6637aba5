"""Draw the random MDPs of Laroche et al. (2019), with the goal wherever it is hardest to reach.

Tests planning in noisy dynamics that have no structure to exploit. Their discount is here a chance
that the episode stops, so that a return equals their discounted value.
"""

import numpy as np

from simudice_bench.compilation import compiled
from simudice_bench.envs.worlds.chance import distributions, permutations
from simudice_bench.envs.worlds.world import World

HORIZON, MIN_GAP = 50, 0.1
STATES, ACTIONS, SUCCESSORS = 50, 4, 4
GAMMA = 0.95
LEAST_VALUE = 0.0769  # gamma ** 50


def draw(rng: np.random.Generator) -> World:
    successors = permutations(rng, STATES, ACTIONS, STATES)[..., :SUCCESSORS].copy()
    odds = distributions(rng, STATES, ACTIONS, SUCCESSORS)
    values = _start_values(successors, odds)[1:]
    goal = 1 + int(np.where(values > LEAST_VALUE, values, np.inf).argmin())
    # A stop shares the goal's terminal state, but pays nothing.
    next_states = np.concatenate((successors, np.full_like(successors, goal)), axis=2)
    arrives = successors == goal
    goes_on = np.where(arrives, 1.0, GAMMA)
    probabilities = np.concatenate((odds * goes_on, odds * (1 - goes_on)), axis=2)
    rewards = np.concatenate((arrives * 1.0, np.zeros_like(odds)), axis=2)
    return World(next_states, probabilities, rewards, start=0, endings=goal)


@compiled
def _start_values(successors: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """Return (S,) the optimal value of state 0, with each state as the goal."""
    values, worth, q = np.zeros((STATES, STATES)), np.zeros((STATES, STATES)), np.zeros(STATES)
    for _ in range(HORIZON):
        for state in range(STATES):
            for goal in range(STATES):
                worth[state, goal] = 1.0 if state == goal else GAMMA * values[state, goal]
        for state in range(STATES):
            for action in range(ACTIONS):
                q[:] = 0.0
                for k in range(SUCCESSORS):
                    chance, after = odds[state, action, k], worth[successors[state, action, k]]
                    for goal in range(STATES):
                        q[goal] += chance * after[goal]
                for goal in range(STATES):
                    values[state, goal] = max(values[state, goal], q[goal])
    return values[0]
