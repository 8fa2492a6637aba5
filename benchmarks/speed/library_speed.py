"""Our hash table (data/model.py) and linear solver (mdp/solver.py) against NumPy and SciPy.

Each cell is the library's time over ours: for the call alone, and for a whole fit that uses it.
"""

from functools import partial
from unittest.mock import patch

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve
from timing import best_time, header, row

import simudice_bench as sb
from simudice_bench.data.standard import read_frozen

CASES = [
    (f"simudice/{name}/eps40-v0", episodes)
    for name in ("frozenlake-slippery", "cliffwalking-slippery", "taxi-rainy")
    for episodes in (20, 500)
]


def sorted_model(data):
    """Not even in the order of first appearance, which the published numbers need."""
    shape = data.n_states, data.n_actions
    keys = ((data.states * shape[1] + data.actions) * shape[0] + data.next_states) * 2
    keys, inverse, hits = np.unique(keys + data.terminated, return_inverse=True, return_counts=True)
    pairs, targets = np.divmod(keys, 2 * shape[0])
    counts = np.bincount(pairs, hits, shape[0] * shape[1]).astype(np.int64)
    return sb.EmpiricalModel(
        *shape,
        start=np.bincount(data.initial_states, minlength=shape[0]) / data.n_episodes,
        offsets=np.searchsorted(pairs, np.arange(len(counts) + 1)),
        next_states=targets >> 1,
        probabilities=hits / counts[pairs],
        rewards=np.bincount(inverse, data.rewards) / hits,
        terminated=(targets & 1) == 1,
        counts=counts.reshape(shape),
        outcome_counts=hits,
    )


def solved_occupancy(table, policy, gamma):
    """Dense where that is the faster of the two solvers."""
    n, source = table.n_states, (1 - gamma) * table.start
    flow = gamma * policy.ravel()[table.pairs] * table.probabilities * ~table.terminated
    kept = flow > 0
    to, origin = table.next_states[kept], table.pairs[kept] // table.n_actions
    if n <= 100:
        system = np.eye(n) - np.bincount(to * n + origin, flow[kept], n * n).reshape(n, n)
        return np.linalg.solve(system, source).clip(min=0)[:, None] * policy
    system = sparse.eye_array(n, format="csc") - sparse.csc_array(
        (flow[kept], (to, origin)), (n, n)
    )
    return spsolve(system, source).clip(min=0)[:, None] * policy


def ratios(name, library, arguments, agent, data):
    def fit():
        return agent.fit(data.altered(), np.random.default_rng(0))

    alone = best_time(partial(library, *arguments)) / best_time(
        partial(getattr(sb, name), *arguments)
    )
    ours = best_time(fit)
    with patch.object(sb, name, library):
        return f"{alone:.1f}x", f"{best_time(fit) / ours:.2f}x"


def main():
    header("Dataset", "Episodes", "`np.unique`", "`vi-lcb` fit", "Linear solver", "`simudice` fit")
    for dataset_id, episodes in CASES:
        data = read_frozen(dataset_id).sample(episodes)
        model = sb.empirical_model(data)
        problem = model, sb.greedy_policy(model.counts, 0.1), 0.99
        np.testing.assert_array_equal(sorted_model(data).counts, model.counts)
        np.testing.assert_allclose(solved_occupancy(*problem), sb.occupancy(*problem), atol=1e-10)
        counting = ratios("empirical_model", sorted_model, [data], sb.make_agent("vi-lcb"), data)
        solving = ratios("occupancy", solved_occupancy, problem, sb.make_agent("simudice"), data)
        row(dataset_id, episodes, *counting, *solving)


if __name__ == "__main__":
    main()
