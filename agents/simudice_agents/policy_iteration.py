"""Policy iteration in the empirical model, for methods that restrict the improvement step."""

from collections.abc import Callable

import numpy as np

import simudice_bench as sb
from simudice_agents.empirical import pair_rows

MAX_ROUNDS = 100
TOLERANCE = 1e-9  # of the largest reward: a sweep that changes less is the last
SETTLED = 1e-6  # of the largest reward: a round that gains less in every state is the last


def iterate_policy(
    model: sb.EmpiricalModel,
    policy: np.ndarray,
    improve: Callable[[np.ndarray, np.ndarray], np.ndarray],
    gamma: float,
    dead_end: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Repeat `policy = improve(policy, its Q-values)` until it gains nothing; return both, (S, A).

    An unseen pair is worth `dead_end`.
    """
    pairs, scale = np.flatnonzero(model.counts), np.abs(model.mean_rewards).max()
    rows, values = pair_rows(model, pairs, gamma), np.full(model.n_states, float(dead_end))
    immediate = np.where(model.seen, model.mean_rewards, dead_end)
    onward = gamma * ~model.terminated
    for _ in range(MAX_ROUNDS):
        rewards = np.einsum("sa,sa->s", policy, immediate)
        chain = _chain(rows, policy.ravel()[pairs])
        _evaluate(values, rows[0], chain, rewards, TOLERANCE * scale)
        q = immediate + model.expectation(onward * values[model.next_states])
        last, policy = policy, improve(policy, q)
        if np.einsum("sa,sa->s", policy - last, q).max() <= SETTLED * scale:
            break
    return policy, q


@sb.compiled
def _chain(rows: tuple, chances: np.ndarray) -> tuple:
    """The policy's discounted state-to-state weights, as sparse rows without repeats."""
    states, bounds, starts, next_states, weights = rows
    ends, slots = np.zeros(len(states) + 1, np.uint32), np.zeros(len(bounds), np.int64)
    targets, merged, used = np.empty_like(next_states), np.zeros(len(weights)), 0
    for row, state in enumerate(states):
        for i in range(bounds[state], bounds[state + 1]):
            for k in range(starts[i], starts[i + 1] if chances[i] > 0 else starts[i]):
                if slots[next_states[k]] <= ends[row]:
                    targets[used] = next_states[k]
                    used += 1
                    slots[next_states[k]] = used
                merged[slots[next_states[k]] - 1] += chances[i] * weights[k]
        ends[row + 1] = used
    return ends, targets, merged


@sb.compiled
def _evaluate(
    values: np.ndarray, states: np.ndarray, chain: tuple, rewards: np.ndarray, tolerance: float
) -> None:
    """Sweep `values` in place until they settle.

    Where episodes do not end, each sweep's step soon becomes a fixed share of the last one. The
    rest of that geometric series is then added at once, if that is sure to halve the residual.
    """
    ends, targets, weights = chain
    step, last = np.zeros(len(states)), np.zeros(len(states))
    while True:
        size, overlap, last_norm = 0.0, 0.0, 0.0
        for row, state in enumerate(states):
            value = rewards[state]
            for k in range(ends[row], ends[row + 1]):
                value += weights[k] * values[targets[k]]
            last[row], step[row], values[state] = step[row], value - values[state], value
            size = max(size, abs(step[row]))
            overlap, last_norm = overlap + step[row] * last[row], last_norm + last[row] ** 2
        if not size > tolerance:
            return
        share, misfit = overlap / last_norm if last_norm else 0.0, 0.0
        for row in range(len(states)):
            misfit = max(misfit, abs(step[row] - share * last[row]))
        if misfit < (1 - share) * size / 2:
            for row, state in enumerate(states):
                values[state] += step[row] * share / (1 - share)
                step[row] = 0.0
