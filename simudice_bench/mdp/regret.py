"""A policy's regret, split exactly by state, action and cause.

The regret is the sum over steps of P(state at that step) x (V* - the policy's mean Q*), which
telescopes to the optimum minus the policy's return.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from simudice_bench.mdp.chain import policy_chain, propagate
from simudice_bench.mdp.table import Table
from simudice_bench.mdp.task import Task

CAUSES = ("state not in data", "best action never tried", "data misleads", "agent chose wrong")
_TIE = 1e-12  # values that differ by less than this share of the largest one are equal
_MIN_MASS = 1e-13  # probability left in play, below which no visit's chance can still change
_MAX_VISIT_WORK = 1_500_000_000  # multiplications, for the chances of visits
_MAX_VISIT_CELLS = 5_000_000


class Regret(NamedTuple):
    """With a row for each state of the policy. Each of the first two sums to the regret."""

    by_action: np.ndarray  # (S, A)
    by_cause: np.ndarray  # (S, causes); zeros without data
    uses: np.ndarray  # (S, A) how often an episode takes the action there, on average
    # (S, A) the regret of the steps at which the action was a best one, which may change with
    # time. In a state without regret, positive for the best actions of the first step.
    best: np.ndarray


def split_regret(task: Task, policy: np.ndarray, model: Table | None = None) -> Regret:
    """`policy` has passed `as_policy`. `model` is the data's, with no outcomes for unseen pairs."""
    table, shown = task.table, task.seen_as
    moves = _moves(table)
    by_action, uses, best = (np.zeros((table.n_states, table.n_actions)) for _ in range(3))
    by_cause = np.zeros((table.n_states, len(CAUSES)))
    values = np.zeros(table.n_states)
    data_plans = None if model is None else _plans(model)
    for step, mass in _masses_backwards(task, policy):
        q = table.reward_factor(step) * table.mean_rewards + (moves @ values).reshape(uses.shape)
        values = q.max(axis=1)
        gaps = values[:, None] - q
        gaps[gaps <= _TIE * np.abs(q).max()] = 0
        here = np.flatnonzero(mass)
        chances = mass[here, None] * _at_step(policy, step)[shown[here]]
        losses = chances * gaps[here]
        uses[here] += chances
        by_action[here] += losses
        best[here] += losses.sum(axis=1, keepdims=True) * (gaps[here] == 0)
        if data_plans is not None:
            causes = _causes(gaps[here] == 0, next(data_plans)[shown[here]])
            by_cause[here, causes] += losses.sum(axis=1)
    by_action, by_cause, uses, best, at_start = map(
        task.pooled, (by_action, by_cause, uses, best, gaps == 0)
    )
    return Regret(by_action, by_cause, uses, np.where(best.sum(1, keepdims=True), best, at_start))


def visit_probabilities(task: Task, policy: np.ndarray, states: np.ndarray) -> np.ndarray:
    """Find the chance that an episode acts in each of `states` at least once.

    Each state needs a pass of its own, so on a large task those late in the list get NaN.
    """
    table, shown = task.table, task.seen_as

    def chain_at(step: int) -> csr_array:
        return policy_chain(table, _at_step(policy, step)[shown]).matrix().tocsr()

    chain = chain_at(0)
    work = task.horizon * (chain.nnz + table.n_states)
    count = max(20, min(_MAX_VISIT_WORK // work, _MAX_VISIT_CELLS // table.n_states))
    # Column k carries the episodes that have not yet been in states[k].
    column = np.full(task.n_states, -1)
    column[states[:count]] = np.arange(len(states[:count]))
    rows = np.flatnonzero(column[shown] >= 0)
    columns = column[shown[rows]]
    mass = np.repeat(table.start[:, None], len(states[:count]), axis=1)
    found = np.zeros(len(states))
    for step in range(task.horizon):
        np.add.at(found, columns, mass[rows, columns])
        mass[rows, columns] = 0
        mass = (chain if policy.ndim == 2 else chain_at(step)) @ mass
        if mass.sum() < _MIN_MASS:
            break
    found[count:] = np.nan
    return found.clip(max=1)


def _causes(best: np.ndarray, planned: np.ndarray) -> np.ndarray:
    """Find each state's place in CAUSES, from its best actions and the data's values."""
    tried = np.isfinite(planned)
    right = np.where(best, planned, -np.inf).max(axis=1)
    wrong = np.where(best, -np.inf, planned).max(axis=1)
    margin = _TIE * np.abs(planned[tried]).max(initial=0)
    return np.select([~tried.any(axis=1), np.isinf(right), right <= wrong + margin], [0, 1, 2], 3)


def _plans(model: Table) -> Iterator[np.ndarray]:
    """Yield the (S, A) optimal values in the model with 1, 2, ... steps to go; -inf if untried.

    A state without data is taken to give the worst reward seen at every step, or 0 if that is less.
    """
    moves, worst = _moves(model), model.rewards.min(initial=0)
    tried = np.diff(model.offsets).reshape(model.n_states, model.n_actions) > 0
    values, unknown = np.zeros(model.n_states), 0.0
    while True:
        q = np.where(tried, model.mean_rewards + (moves @ values).reshape(tried.shape), -np.inf)
        yield q
        unknown += worst
        values = np.where(tried.any(axis=1), q.max(axis=1), unknown)


def _masses_backwards(task: Task, policy: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each step's (states,) probabilities, last step first.

    They are computed twice, in stretches, so that memory grows as the root of the horizon.
    """

    def stretch(first: int, mass: np.ndarray) -> np.ndarray:
        masses = np.zeros((min(length, task.horizon - first) + 1, len(mass)))
        masses[0] = mass
        policies = policy[None] if policy.ndim == 2 else policy[first : first + length]
        propagate(task.table, task.hidden(policies), 1.0, masses)
        return masses

    length = math.isqrt(task.horizon) + 1
    openings = {0: task.table.start}
    for first in range(length, task.horizon, length):
        openings[first] = stretch(first - length, openings[first - length])[-1].copy()
    for first, mass in reversed(openings.items()):
        yield from reversed(list(enumerate(stretch(first, mass)[:-1], first)))


def _moves(table: Table) -> csr_array:
    """Make the (S x A, S) matrix of the chances of going on. A termination leads nowhere."""
    rows = table.probabilities * ~table.terminated, table.next_states, table.offsets
    return csr_array(rows, shape=(table.n_states * table.n_actions, table.n_states), copy=True)


def _at_step(policy: np.ndarray, step: int) -> np.ndarray:
    return policy if policy.ndim == 2 else policy[step]
