"""Finite-horizon dynamic programming on a table."""

import numpy as np

from simudice_bench.compilation import compiled
from simudice_bench.mdp.table import Table

NEGLIGIBLE = 1e-280  # below this lie the denormal numbers, which are a hundred times slower
MERGE_FROM = 64  # outcomes a state; from there, actions share enough next states to merge them
_ONE = np.uint64(1)


def policy_metrics(
    table: Table, policy: np.ndarray, horizon: int, goals: np.ndarray | None = None
) -> tuple[float, float, float]:
    """Expected return, success rate (NaN without `goals`) and E[return / length].

    `policy` is (S, A) or (H, S, A) probabilities.
    """
    steps = policy.reshape(-1, table.n_states * table.n_actions)
    # Allocated here, since each kind of allocation takes a kernel a tenth of a second to compile.
    rows, n_states = table.kernel_rows, table.n_states
    merges = len(steps) == 1 and len(table.next_states) > MERGE_FROM * n_states
    chain = np.zeros(n_states + 1, np.uint64), *map(np.empty_like, rows[1:])
    slots, endings = np.zeros(2 * n_states * merges, np.uint64), np.zeros(n_states)
    masses, worth = np.zeros((2, 2 * n_states, 2)), table.worth(np.arange(horizon))
    masses[0, :n_states, 0] = table.start
    total, per_step = _forward(rows, steps, worth, (chain, slots, *masses), endings)
    success = np.nan if goals is None else min(1.0, float(endings[goals].sum()))
    return total, success, per_step


def optimal_values(table: Table, horizon: int, gamma: float = 1.0) -> np.ndarray:
    """(S, A) best expected return of each first move with `horizon` steps to go."""
    worth = table.worth(np.arange(horizon))
    q = np.zeros((table.n_states, table.n_actions))
    values, earlier = np.zeros((2, 2 * table.n_states))
    _backward(table.kernel_rows, worth, gamma, values, earlier, q)
    return q


@compiled
def _follow(rows: tuple, policy: np.ndarray, chain: tuple, slots: np.ndarray) -> None:
    """Fill `chain` with a row for each state: the outcomes of following the (S * A,) policy.

    Given `slots`, one for each target, outcomes that lead to the same one are merged.
    """
    offsets, targets, probabilities, rewards = rows
    bounds, reached, shares, paid = chain
    n_actions, used = len(policy) // (len(bounds) - 1), np.uint64(0)
    for state in range(len(bounds) - 1):
        for pair in range(state * n_actions, (state + 1) * n_actions):
            if policy[pair] < NEGLIGIBLE:
                continue
            for k in range(offsets[pair], offsets[pair + 1]):
                share = policy[pair] * probabilities[k]
                reward = share * rewards[k] if len(slots) else rewards[k]
                if len(slots) and slots[targets[k]] > bounds[state]:
                    shares[slots[targets[k]] - _ONE] += share
                    paid[slots[targets[k]] - _ONE] += reward
                    continue
                reached[used], shares[used], paid[used] = targets[k], share, reward
                used += _ONE
                if len(slots):
                    slots[targets[k]] = used
        bounds[state + 1] = used
    if len(slots):
        for k in range(used):
            paid[k] /= max(shares[k], NEGLIGIBLE)


@compiled
def _forward(
    rows: tuple, policy: np.ndarray, worth: np.ndarray, room: tuple, endings: np.ndarray
) -> tuple[float, float]:
    """Carry each state's probability and its probability-weighted return forward together.

    They are the two columns of `now`. `endings` gets the probability of terminating in each state.
    """
    chain, slots, now, after = room
    bounds, targets, shares, rewards = chain
    n_states, horizon = np.uint64(len(endings)), len(worth)
    total = per_step = 0.0
    for step in range(horizon):
        if step < len(policy):
            _follow(rows, policy[step], chain, slots)
        is_over = True
        for state in range(n_states):
            mass, gathered = now[state, 0], now[state, 1]
            now[state, 0] = now[state, 1] = 0.0
            if mass < NEGLIGIBLE:
                continue
            is_over, paid = False, mass * worth[step]
            for k in range(bounds[state], bounds[state + _ONE]):
                target, share = targets[k], shares[k]
                after[target, 0], after[target, 1] = (
                    after[target, 0] + share * mass,
                    after[target, 1] + share * (gathered + paid * rewards[k]),
                )
        if is_over:
            break
        finished = 0.0
        for state in range(n_states):
            ended = n_states + state
            if after[ended, 0] or after[ended, 1]:
                endings[state] += after[ended, 0]
                finished += after[ended, 1]
                after[ended, 0] = after[ended, 1] = 0.0
            if step == horizon - 1:
                finished += after[state, 1]
        total += finished
        per_step += finished / (step + 1)
        now, after = after, now
    return total, per_step


@compiled
def _backward(
    rows: tuple,
    worth: np.ndarray,
    gamma: float,
    values: np.ndarray,
    earlier: np.ndarray,
    q: np.ndarray,
) -> None:
    offsets, targets, probabilities, rewards = rows
    n_states, n_actions = q.shape
    for scale in worth[::-1]:
        for state in range(n_states):
            best = -np.inf
            for action in range(n_actions):
                pair = np.uint64(state * n_actions + action)
                value = 0.0
                for k in range(offsets[pair], offsets[pair + _ONE]):
                    value += probabilities[k] * (scale * rewards[k] + gamma * values[targets[k]])
                q[state, action] = value
                best = max(best, value)
            earlier[state] = best if abs(best) > NEGLIGIBLE else 0.0
        values, earlier = earlier, values
