"""The demonstrators of the MiniGrid datasets. They see the whole layout, as an agent does not."""

from functools import lru_cache

import numpy as np

from simudice_bench.mdp.table import Table

# Left, right, forward, pick up, drop, toggle, done: it mostly walks on, whatever is ahead.
HABIT = np.array([0.15, 0.15, 0.45, 0.1, 0.025, 0.1, 0.025])
# A demonstrator's skill is its chance, at each step, of a move on a shortest path. Otherwise it
# follows the habit. Each episode is by one of its behaviour's demonstrators, taken at random.
SKILLS = {"good": (0.8,), "poor": (0.25,), "mixed": (0.8, 0.0, 0.0, 0.0, 0.0)}


def demonstrators(table: Table, behavior: str) -> np.ndarray:
    """(demonstrators, hidden, A) probabilities."""
    skills = np.array(SKILLS[behavior])[:, None, None]
    policies = skills * _shortest_moves(table)
    policies += (1 - skills) * HABIT
    return policies


@lru_cache(maxsize=6)
def _shortest_moves(table: Table) -> np.ndarray:
    """(hidden, A) even odds on the moves that start a shortest path to the reward.

    Whole numbers of steps decide the ties, so they are the same on every machine.
    """
    n = table.n_states  # also stands for "no path"
    # Two more states follow the table's: one after a success, and one after a failure.
    targets = np.where(table.terminated, n + (table.rewards == 0), table.next_states)
    targets = np.ascontiguousarray(targets.reshape(n, table.n_actions).T)
    steps = np.full(n + 2, n, np.int32)
    steps[n] = 0
    while True:
        after = steps[targets]
        nearest = after.min(axis=0)
        shorter = np.minimum(nearest + 1, n)
        if np.array_equal(shorter, steps[:n]):
            best = np.ascontiguousarray((after == nearest).T)
            return best / best.sum(axis=1, keepdims=True)
        steps[:n] = shorter
