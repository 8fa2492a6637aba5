"""Finite-horizon dynamic programming on a table."""

import numpy as np

from simudice_bench.compilation import compiled
from simudice_bench.mdp.chain import NEGLIGIBLE, Chain, rewarded_chain
from simudice_bench.mdp.table import Table

MERGE_FROM = 64  # outcomes a state; from there, actions share enough next states to merge them
_ONE = np.uint64(1)


def policy_metrics(
    table: Table, policy: np.ndarray, horizon: int, goals: np.ndarray | None = None
) -> tuple[float, float, float]:
    """Compute the expected return, the success rate (NaN without `goals`) and E[return / length].

    `policy` is (S, A) or (H, S, A) probabilities.
    """
    n_states, factors = table.n_states, table.reward_factor(np.arange(horizon))
    policies = policy.reshape(-1, n_states, table.n_actions)
    merge = len(policies) == 1 and len(table.next_states) > MERGE_FROM * n_states
    masses, endings = np.zeros((2, 2 * n_states, 2)), np.zeros(2 * n_states)
    masses[0, :n_states, 0] = table.start
    sums, length = np.zeros(2), horizon // len(policies)
    work = masses, table.exits, endings, sums
    for first, each in zip(range(0, horizon, length), policies, strict=True):
        chain, rewards = rewarded_chain(table, each, 2 * n_states, merge)
        _forward(chain, rewards, factors, (first, first + length), work)
    success = np.nan if goals is None else min(1.0, float(endings[n_states:][goals].sum()))
    return float(sums[0]), success, float(sums[1])


def optimal_values(table: Table, horizon: int, gamma: float = 1.0) -> np.ndarray:
    """Find the (S, A) best expected return of each first move with `horizon` steps to go."""
    factors = table.reward_factor(np.arange(horizon))
    q = np.zeros((table.n_states, table.n_actions))
    values = np.zeros(2 * table.n_states)
    _backward(table.kernel_rows, factors, float(gamma), (values, values.copy()), q)
    return q


@compiled
def _forward(
    chain: Chain, rewards: np.ndarray, factors: np.ndarray, steps: tuple, work: tuple
) -> None:
    """Carry each state's probability and its probability-weighted return forward together.

    They are the two columns of `now`. `endings` gains the probability of terminating at each of
    `exits`, and `sums` the return and the return per step of the episodes that end.
    """
    bounds, targets, weights = chain
    masses, exits, endings, sums = work
    n_states = np.uint64(len(bounds) - 1)
    for step in range(*steps):
        now, after, is_over = masses[step & 1], masses[1 - (step & 1)], True
        for state in range(n_states):
            mass, gathered = now[state, 0], now[state, 1]
            now[state, 0] = now[state, 1] = 0.0
            if mass < NEGLIGIBLE:
                continue
            is_over, paid = False, mass * factors[step]
            for k in range(bounds[state], bounds[state + _ONE]):
                target, weight = targets[k], weights[k]
                after[target, 0], after[target, 1] = (
                    after[target, 0] + weight * mass,
                    after[target, 1] + weight * (gathered + paid * rewards[k]),
                )
        if is_over:
            return
        finished, is_last = 0.0, step == len(factors) - 1
        for i in range(n_states if is_last else np.uint64(len(exits))):
            ended = n_states + i if is_last else exits[i]
            endings[ended] += after[ended, 0]
            finished += after[ended, 1]
            after[ended, 0] = after[ended, 1] = 0.0
            if is_last:  # The horizon ends every episode.
                finished += after[i, 1]
        sums[0] += finished
        sums[1] += finished / (step + 1)


@compiled
def _backward(rows: tuple, factors: np.ndarray, gamma: float, work: tuple, q: np.ndarray) -> None:
    offsets, targets, probabilities, rewards = rows
    values, earlier = work
    n_states, n_actions = q.shape
    for step in range(len(factors) - 1, -1, -1):
        scale = factors[step]
        for state in range(n_states):
            best = -np.inf
            for action in range(n_actions):
                pair = np.uint64(state * n_actions + action)
                value = 0.0
                for k in range(offsets[pair], offsets[pair + _ONE]):
                    value += probabilities[k] * (scale * rewards[k] + gamma * values[targets[k]])
                q[state, action] = value
                best = value if value > best else best
            earlier[state] = best if abs(best) > NEGLIGIBLE else 0.0
        values, earlier = earlier, values
