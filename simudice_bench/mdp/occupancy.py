"""A policy's discounted occupancy and values, each by one sparse linear solve over the states."""

from typing import Any

import numpy as np

from simudice_bench.errors import BenchError, check_number
from simudice_bench.mdp.chain import policy_chain
from simudice_bench.mdp.policy import ROW_SUM_TOLERANCE, as_policy, row_sums
from simudice_bench.mdp.solver import solve
from simudice_bench.mdp.table import Table


def occupancy(table: Table, policy: Any, gamma: float) -> np.ndarray:
    """Find the (S, A) d(s, a) = (1 - gamma) sum_t gamma^t Pr[s_t = s, a_t = a] of a policy.

    Nothing follows a termination, a pair without outcomes or a row of zeros in a float array, so
    `d` may sum to less than 1.
    """
    policy, gamma = _checked(table, policy, gamma)
    visits = solve(policy_chain(table, policy, gamma), (1 - gamma) * table.start)
    return np.maximum(visits, 0)[:, None] * policy


def action_values(table: Table, policy: Any, gamma: float, rewards: Any = None) -> np.ndarray:
    """Find the (S, A) discounted return of taking each pair, and then following the policy.

    (S, A) `rewards` replace the table's means. A pair without outcomes is worth its reward alone.
    """
    policy, gamma = _checked(table, policy, gamma)
    rewards = table.mean_rewards if rewards is None else rewards
    is_table = isinstance(rewards, np.ndarray) and rewards.shape == policy.shape
    if not (is_table and rewards.dtype.kind in "biuf" and np.isfinite(rewards).all()):
        raise BenchError(f"rewards must be a NumPy array of {policy.shape} finite numbers.")
    values = solve(policy_chain(table, policy, gamma).reversed(), row_sums(policy * rewards))
    return rewards + table.expectation(gamma * values[table.next_states] * ~table.terminated)


def _checked(table: Table, policy: Any, gamma: float) -> tuple[np.ndarray, float]:
    is_plain = (
        type(policy) is np.ndarray
        and policy.dtype == np.float64
        and policy.shape == (table.n_states, table.n_actions)
        and policy.min() >= 0
        and row_sums(policy).max() <= 1 + ROW_SUM_TOLERANCE
    )
    gamma = check_number("gamma", gamma, 0, 1, open_high=True)
    return policy if is_plain else as_policy(policy, table.n_states, table.n_actions), gamma
