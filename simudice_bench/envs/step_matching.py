"""Check whether observed steps could have come from a table."""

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
    """Return (N,) the table's outcome that each step matches, or -1 where there is none."""
    rows = table.offsets, table.next_states, table.rewards, table.terminated
    steps = states * table.n_actions + actions, next_states, rewards, terminated
    return _match(rows, steps, NOISE_RANGE * table.reward_noise)


@compiled
def _match(rows: tuple, steps: tuple, slack: float) -> np.ndarray:
    offsets, table_next, table_rewards, table_ends = rows
    pairs, next_states, rewards, ends = steps
    matches = np.full(len(pairs), -1)
    for i in range(len(pairs)):
        closest = slack + 1e-6 * abs(rewards[i]) + 1e-12  # Rewards may have been stored as float32.
        for k in range(offsets[pairs[i]], offsets[pairs[i] + 1]):
            gap = abs(table_rewards[k] - rewards[i])
            if table_next[k] == next_states[i] and table_ends[k] == ends[i] and gap <= closest:
                matches[i], closest = k, gap
    return matches


def describe_step(state: int, action: int, reward: float, next_state: int, terminated: bool) -> str:
    ending = "terminating" if terminated else "not terminating"
    return (
        f"action {action} in state {state} leading to state {next_state} "
        f"with reward {reward:g} and {ending}"
    )
