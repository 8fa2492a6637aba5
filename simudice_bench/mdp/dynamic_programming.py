"""Finite-horizon dynamic programming on a table."""

import numpy as np

from simudice_bench.compilation import compiled
from simudice_bench.mdp.table import Table

NEGLIGIBLE = 1e-280  # below this lie the denormal numbers, which are a hundred times slower
FOLD_FROM = 64  # outcomes a state; from there, actions share enough next states to merge them


def policy_metrics(
    table: Table, policy: np.ndarray, horizon: int, goals: np.ndarray | None = None
) -> tuple[float, float, float]:
    """Expected return, success rate (NaN without `goals`) and E[return / length].

    `policy` is (S, A) or (H, S, A) probabilities.
    """
    steps = policy.reshape(-1, table.n_states * table.n_actions)
    worth = table.worth(np.arange(horizon))
    rows = _rows(table)
    if len(steps) == 1 and len(table.next_states) > FOLD_FROM * table.n_states:
        rows, steps = _fold(rows, steps[0], table.n_states), np.ones((1, table.n_states))
    total, per_step, endings = _forward(rows, table.start, steps, worth)
    success = np.nan if goals is None else min(1.0, float(endings[goals].sum()))
    return total, success, per_step


def optimal_values(table: Table, horizon: int, gamma: float = 1.0) -> np.ndarray:
    """(S, A) best expected return of each first move with `horizon` steps to go."""
    worth = table.worth(np.arange(horizon))
    return _backward(_rows(table), table.n_states, table.n_actions, worth, gamma)


def _rows(table: Table) -> tuple:
    # Unsigned indices spare numba a check for negative ones. A termination leads to a second
    # copy of the states, from which nothing follows.
    targets = table.next_states + table.n_states * table.terminated
    return (
        table.offsets.view(np.uint64),
        targets.view(np.uint64),
        table.probabilities,
        table.rewards,
    )


@compiled
def _fold(rows: tuple, policy: np.ndarray, n_states: int) -> tuple:
    """The rows of a table whose one action is to follow the (S * A,) policy."""
    offsets, targets, probabilities, rewards = rows
    n_actions = len(policy) // n_states
    bounds, slots = np.zeros(n_states + 1, np.uint64), np.zeros(2 * n_states, np.int64)
    merged, shares, paid = np.empty_like(targets), np.empty_like(rewards), np.empty_like(rewards)
    used = 0
    for state in range(n_states):
        first = used
        for pair in range(state * n_actions, (state + 1) * n_actions):
            if policy[pair] < NEGLIGIBLE:
                continue
            for k in range(offsets[pair], offsets[pair + 1]):
                if slots[targets[k]] <= first:
                    merged[used], shares[used], paid[used] = targets[k], 0.0, 0.0
                    used += 1
                    slots[targets[k]] = used
                share = policy[pair] * probabilities[k]
                shares[slots[targets[k]] - 1] += share
                paid[slots[targets[k]] - 1] += share * rewards[k]
        bounds[state + 1] = used
    for k in range(used):
        paid[k] /= max(shares[k], NEGLIGIBLE)
    return bounds, merged[:used], shares[:used], paid[:used]


@compiled
def _forward(
    rows: tuple, start: np.ndarray, policy: np.ndarray, worth: np.ndarray
) -> tuple[float, float, np.ndarray]:
    """Carry each state's probability and its probability-weighted return forward together."""
    offsets, targets, probabilities, rewards = rows
    n_states, horizon = len(start), len(worth)
    n_actions = policy.shape[1] // n_states
    now, after = np.zeros((2 * n_states, 2)), np.zeros((2 * n_states, 2))
    endings = np.zeros(n_states)
    for state in range(n_states):
        now[state, 0] = start[state]
    total = per_step = 0.0
    for step in range(horizon):
        chances = policy[min(step, len(policy) - 1)]
        for state in range(n_states):
            mass, gathered = now[state, 0], now[state, 1]
            now[state, 0] = now[state, 1] = 0.0
            if mass < NEGLIGIBLE:
                continue
            paid = mass * worth[step]
            for action in range(n_actions):
                pair = np.uint64(state * n_actions + action)
                chance = chances[pair]
                if chance == 0.0:
                    continue
                for k in range(offsets[pair], offsets[pair + np.uint64(1)]):
                    share = chance * probabilities[k]
                    after[targets[k], 0] += share * mass
                    after[targets[k], 1] += share * (gathered + paid * rewards[k])
        finished = 0.0
        for state in range(n_states):
            endings[state] += after[n_states + state, 0]
            finished += after[n_states + state, 1]
            after[n_states + state, 0] = after[n_states + state, 1] = 0.0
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
                for k in range(offsets[pair], offsets[pair + np.uint64(1)]):
                    value += probabilities[k] * (scale * rewards[k] + gamma * values[targets[k]])
                q[state, action] = value
                best = max(best, value)
            earlier[state] = best if abs(best) > NEGLIGIBLE else 0.0
        values, earlier = earlier, values
    return q
