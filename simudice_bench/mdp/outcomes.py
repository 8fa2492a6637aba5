"""Making a table from outcomes listed in any order."""

import numpy as np

from simudice_bench.mdp.table import Table


def table_from_outcomes(
    n_actions: int,
    start: np.ndarray,
    pairs: np.ndarray,
    next_states: np.ndarray,
    probabilities: np.ndarray,
    rewards: np.ndarray,
    terminated: np.ndarray,
    reward_noise: float = 0.0,
) -> Table:
    """Sort, merge and normalise, so that equal dynamics give equal arrays however listed.

    Sums are taken with `bincount`, which adds in the same order on every machine.
    """
    n_states = len(start)
    keys = (pairs * n_states + next_states) * 2 + terminated
    order = np.flatnonzero(probabilities > 0)
    order = order[np.lexsort((rewards[order], keys[order]))]
    is_new = np.ones(len(order), dtype=bool)
    is_new[1:] = (np.diff(keys[order]) != 0) | (np.diff(rewards[order]) != 0)
    kept = order[is_new]
    merged = np.bincount(is_new.cumsum() - 1, probabilities[order])
    return Table(
        n_states=n_states,
        n_actions=n_actions,
        start=start,
        offsets=np.searchsorted(pairs[kept], np.arange(n_states * n_actions + 1)),
        next_states=next_states[kept],
        probabilities=merged / np.bincount(pairs[kept], merged)[pairs[kept]],
        rewards=rewards[kept] + 0.0,
        terminated=terminated[kept],
        reward_noise=reward_noise,
    )
