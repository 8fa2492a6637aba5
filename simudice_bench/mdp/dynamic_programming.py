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
    merges = len(steps) == 1 and len(table.next_states) > MERGE_FROM * table.n_states
    worth = table.worth(np.arange(horizon))
    total, per_step, endings = _forward(table.kernel_rows, table.start, steps, worth, merges)
    success = np.nan if goals is None else min(1.0, float(endings[goals].sum()))
    return total, success, per_step


def optimal_values(table: Table, horizon: int, gamma: float = 1.0) -> np.ndarray:
    """(S, A) best expected return of each first move with `horizon` steps to go."""
    worth = table.worth(np.arange(horizon))
    return _backward(table.kernel_rows, table.n_states, table.n_actions, worth, gamma)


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
    rows: tuple, start: np.ndarray, policy: np.ndarray, worth: np.ndarray, merges: bool
) -> tuple[float, float, np.ndarray]:
    """Carry each state's probability and its probability-weighted return forward together."""
    n, size, horizon = len(start), len(rows[1]), len(worth)
    bounds, slots = np.zeros(n + 1, np.uint64), np.zeros(2 * n * merges, np.uint64)
    targets, shares, rewards = np.empty(size, np.uint64), np.empty(size), np.empty(size)
    now, after, endings = np.zeros((2 * n, 2)), np.zeros((2 * n, 2)), np.zeros(n)
    n_states = np.uint64(n)
    for state in range(n_states):
        now[state, 0] = start[state]
    total = per_step = 0.0
    for step in range(horizon):
        if step < len(policy):
            _follow(rows, policy[step], (bounds, targets, shares, rewards), slots)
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
    return total, per_step, endings


@compiled
def _backward(
    rows: tuple, n_states: int, n_actions: int, worth: np.ndarray, gamma: float
) -> np.ndarray:
    offsets, targets, probabilities, rewards = rows
    q = np.zeros((n_states, n_actions))
    values, earlier = np.zeros(2 * n_states), np.zeros(2 * n_states)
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
    return q
