"""Whether observed steps could have come from a table."""

import numpy as np

from simudice_bench.compilation import compiled
from simudice_bench.mdp.table import Table

NOISE_RANGE = 10.0  # standard deviations; no Gaussian draw strays further


def match_outcomes(
    table: Table,
    states: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
    next_states: np.ndarray,
    terminated: np.ndarray,
) -> np.ndarray:
    """(N,) the table's outcome that each step matches, or -1 where there is none."""
    matches = np.full(len(states), -1)
    _match(
        (table.offsets, table.next_states, table.rewards, table.terminated),
        states * table.n_actions + actions,
        next_states,
        rewards,
        terminated,
        NOISE_RANGE * table.reward_noise,
        matches,
    )
    return matches


@compiled
def _match(
    table: tuple,
    pairs: np.ndarray,
    next_states: np.ndarray,
    rewards: np.ndarray,
    ends: np.ndarray,
    slack: float,
    matches: np.ndarray,
) -> None:
    offsets, table_next, table_rewards, table_ends = table
    for i in range(len(pairs)):
        closest = slack + 1e-6 * abs(rewards[i]) + 1e-12  # rewards may have been stored as float32
        for k in range(offsets[pairs[i]], offsets[pairs[i] + 1]):
            gap = abs(table_rewards[k] - rewards[i])
            if table_next[k] == next_states[i] and table_ends[k] == ends[i] and gap <= closest:
                matches[i], closest = k, gap


def describe_step(state: int, action: int, reward: float, next_state: int, terminated: bool) -> str:
    ending = "terminating" if terminated else "not terminating"
    return (
        f"action {action} in state {state} leading to state {next_state} "
        f"with reward {reward:g} and {ending}"
    )
