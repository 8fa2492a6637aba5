"""A policy's discounted occupancy: one sparse linear solve over the states.

A general sparse solver spends longer setting up than a whole SimuDICE iteration may take. The
states that a policy reaches fall into strongly connected components, mostly tiny, so the system is
solved one component at a time, in the order that probability flows through them.
benchmarks/speed/library_speed.py times this against NumPy and SciPy.
"""

from typing import Any

import numpy as np

from simudice_bench.compilation import compiled
from simudice_bench.errors import check_number
from simudice_bench.mdp.policy import ROW_SUM_TOLERANCE, as_policy, row_sums
from simudice_bench.mdp.table import Table

LARGEST_DENSE = 160  # states; a larger component is solved by sweeps
MAX_SWEEPS = 5_000  # enough at gamma 0.99; past it, the general solver takes over
TOLERANCE = 1e-15  # share of a component's inflow left unplaced


def occupancy(table: Table, policy: Any, gamma: float) -> np.ndarray:
    """(S, A) d(s, a) = (1 - gamma) sum_t gamma^t Pr[s_t = s, a_t = a], for (S, A) probabilities.

    Nothing follows a termination, a pair without outcomes or a row of zeros in a float array, so
    `d` may sum to less than 1.
    """
    gamma = check_number("gamma", gamma, 0, 1, open_high=True)
    if not _is_plain(policy, table):
        policy = as_policy(policy, table.n_states, table.n_actions)
    rows = table.offsets, table.next_states, table.probabilities, table.terminated
    bounds, targets, weights = _chain(rows, policy, gamma)
    source = (1 - gamma) * table.start
    states, ends = _components(bounds, targets, source)
    visits, converged = _solve(bounds, targets, weights, source, states, ends)
    if not converged:
        from scipy.sparse import csc_array, eye_array
        from scipy.sparse.linalg import spsolve

        flow = csc_array((weights, targets, bounds), shape=(len(source), len(source)))
        visits = spsolve(eye_array(len(source), format="csc") - flow, source).clip(min=0)
    return visits[:, None] * policy


def _is_plain(policy: Any, table: Table) -> bool:
    return (
        type(policy) is np.ndarray
        and policy.dtype == np.float64
        and policy.shape == (table.n_states, table.n_actions)
        and policy.min() >= 0
        and row_sums(policy).max() <= 1 + ROW_SUM_TOLERANCE
    )


@compiled
def _chain(rows: tuple, policy: np.ndarray, gamma: float) -> tuple:
    """The policy's discounted state-to-state weights, as sparse rows without repeats."""
    offsets, next_states, probabilities, terminated = rows
    n_states, n_actions = policy.shape
    bounds, slots = np.zeros(n_states + 1, np.int64), np.zeros(n_states, np.int64)
    targets, weights = np.zeros(len(next_states), np.int64), np.zeros(len(next_states))
    used = 0
    for state in range(n_states):
        for action in range(n_actions):
            chance, pair = gamma * policy[state, action], state * n_actions + action
            if chance == 0.0:
                continue
            for k in range(offsets[pair], offsets[pair + 1]):
                if terminated[k]:
                    continue
                target = next_states[k]
                if slots[target] <= bounds[state]:
                    targets[used] = target
                    used += 1
                    slots[target] = used
                weights[slots[target] - 1] += chance * probabilities[k]
        bounds[state + 1] = used
    return bounds, targets[:used], weights[:used]


@compiled
def _components(bounds: np.ndarray, targets: np.ndarray, source: np.ndarray) -> tuple:
    """Tarjan's algorithm on the reachable states, downstream components first.

    Component `c` is `states[ends[c]:ends[c + 1]]`.
    """
    n = len(source)
    found, low, cursor = np.zeros(n, np.int64), np.zeros(n, np.int64), np.zeros(n, np.int64)
    path, pending, states = np.zeros(n, np.int64), np.zeros(n, np.int64), np.zeros(n, np.int64)
    ends = np.zeros(n + 1, np.int64)
    clock = n_pending = n_placed = n_components = 0
    for root in range(n):
        if source[root] == 0.0 or found[root]:
            continue
        path[0], depth = root, 0
        while depth >= 0:
            state = path[depth]
            if not found[state]:
                clock += 1
                found[state] = low[state] = clock
                cursor[state] = bounds[state]
                pending[n_pending] = state
                n_pending += 1
            if cursor[state] < bounds[state + 1]:
                target = targets[cursor[state]]
                if found[target]:
                    low[state] = min(low[state], low[target])
                    cursor[state] += 1
                else:
                    depth += 1
                    path[depth] = target
                continue
            depth -= 1
            if low[state] == found[state]:
                member = -1
                while member != state:
                    n_pending -= 1
                    member = states[n_placed] = pending[n_pending]
                    n_placed += 1
                    low[member] = n + 1  # placed: no longer lowers anything
                n_components += 1
                ends[n_components] = n_placed
    return states, ends[: n_components + 1]


@compiled
def _solve(
    bounds: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    source: np.ndarray,
    states: np.ndarray,
    ends: np.ndarray,
) -> tuple:
    n = len(source)
    visits, inflow, place = np.zeros(n), np.zeros(n), np.zeros(n, np.int64)
    for state in range(n):
        inflow[state] = source[state]
    side = min(n, LARGEST_DENSE)
    system = np.empty((side, side + 1))
    for component in range(len(ends) - 2, -1, -1):
        members = states[ends[component] : ends[component + 1]]
        size = len(members)
        if size > LARGEST_DENSE:
            if not _sweep(bounds, targets, weights, members, inflow, visits):
                return visits, False
            continue
        for i in range(size):
            place[members[i]] = i + 1
            for j in range(size):
                system[i, j] = 0.0
            system[i, i], system[i, size] = 1.0, inflow[members[i]]
        for j in range(size):
            for k in range(bounds[members[j]], bounds[members[j] + 1]):
                if place[targets[k]]:
                    system[place[targets[k]] - 1, j] -= weights[k]
        _eliminate(system, size)
        for i in range(size):
            state = members[i]
            visits[state], place[state] = system[i, size], 0
            for k in range(bounds[state], bounds[state + 1]):
                inflow[targets[k]] += weights[k] * visits[state]
    return visits, True


@compiled
def _eliminate(system: np.ndarray, size: int) -> None:
    """Solve in place, into column `size`. Diagonal dominance makes pivoting needless."""
    for pivot in range(size):
        pivot_row = system[pivot, pivot + 1 : size + 1]
        for i in range(pivot + 1, size):
            if system[i, pivot] != 0.0:
                factor = system[i, pivot] / system[pivot, pivot]
                row = system[i, pivot + 1 : size + 1]
                for j in range(len(row)):
                    row[j] -= factor * pivot_row[j]
    for i in range(size - 1, -1, -1):
        value = system[i, size]
        for j in range(i + 1, size):
            value -= system[i, j] * system[j, size]
        system[i, size] = value / system[i, i]


@compiled
def _sweep(
    bounds: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    members: np.ndarray,
    inflow: np.ndarray,
    visits: np.ndarray,
) -> bool:
    """Gauss-Seidel: pass each member's inflow on until next to none is left in the component."""
    placed = 0.0
    for _ in range(MAX_SWEEPS):
        moved = 0.0
        for i in range(len(members) - 1, -1, -1):
            state = members[i]
            mass, inflow[state] = inflow[state], 0.0
            visits[state] += mass
            moved += mass
            for k in range(bounds[state], bounds[state + 1]):
                inflow[targets[k]] += weights[k] * mass
        placed += moved
        if moved <= TOLERANCE * placed:
            return True
    return False
