"""The checks that a table from outside passes, since the kernels trust every index."""

import numpy as np

from simudice_bench.errors import BenchError, check_integer, check_number
from simudice_bench.limits import MAX_HORIZON
from simudice_bench.mdp.task import Task

PROBABILITY_TOLERANCE = 1e-6


def is_one(total: np.ndarray) -> np.ndarray:
    return np.abs(total - 1) <= PROBABILITY_TOLERANCE


def is_distribution(chances: np.ndarray) -> bool:
    return bool(is_one(chances.sum()) and chances.min() >= 0)


def first_fault(
    n_states: int,
    n_actions: int,
    pairs: np.ndarray,
    next_states: np.ndarray,
    probabilities: np.ndarray,
    rewards: np.ndarray,
) -> tuple[int, int, str] | None:
    """Find a state and an action whose outcomes are no MDP's, and say what is wrong."""
    sums = np.bincount(pairs, probabilities, minlength=n_states * n_actions)
    known_state = (next_states >= 0) & (next_states < n_states) & (next_states % 1 == 0)
    faults = {
        "has a negative probability": pairs[probabilities < 0],
        "has probabilities that do not sum to 1, but to {:.7g}": np.flatnonzero(~is_one(sums)),
        "leads to a state outside the observation space": pairs[~known_state],
        "has a reward that is not finite": pairs[~np.isfinite(rewards)],
    }
    for fault, culprits in faults.items():
        if len(culprits):
            pair = int(culprits.min())
            return *divmod(pair, n_actions), fault.format(sums[pair])
    return None


def check_task(task: Task) -> None:
    """Refuse a task from a file if its arrays do not fit one another."""
    table = task.table
    check_integer("horizon", task.horizon, 1, MAX_HORIZON)
    check_number("reward_noise", table.reward_noise, 0)
    check_number("reward_decay", table.reward_decay, 0, 1)
    n_states = check_integer("n_states", table.n_states, 1)
    n_pairs, n_outcomes = n_states * check_integer("n_actions", table.n_actions), table.offsets[-1]
    layout = (
        (table.start, np.float64, n_states),
        (table.offsets, np.int64, n_pairs + 1),
        (table.next_states, np.int64, n_outcomes),
        (table.probabilities, np.float64, n_outcomes),
        (table.rewards, np.float64, n_outcomes),
        (table.terminated, np.bool_, n_outcomes),
    )
    if not (
        all((array.dtype, array.shape) == (dtype, (size,)) for array, dtype, size in layout)
        and table.offsets[0] == 0
        and (table.offsets[1:] > table.offsets[:-1]).all()
        and 0 <= table.next_states.min() <= table.next_states.max() < n_states
    ):
        raise BenchError("the arrays of the table do not fit one another")
    seen = task.seen_as
    if seen.shape != (n_states,) or not 0 <= seen.min() <= seen.max() < task.n_states:
        raise BenchError("the observations do not fit the table")
