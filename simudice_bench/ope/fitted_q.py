"""Fitted Q evaluation, and the doubly robust estimator that corrects it."""

from typing import Any

import numpy as np

from simudice_bench.compilation import compiled
from simudice_bench.data.dataset import Dataset
from simudice_bench.data.model import EmpiricalModel, empirical_model
from simudice_bench.errors import BenchError
from simudice_bench.ope.importance import ordinary_weights
from simudice_bench.ope.problem import Problem, effective_sample_size
from simudice_bench.ope.result import Estimate

MAX_FITS = 500_000  # enough at gamma 0.9999
TOLERANCE = 1e-13  # last change in any value, as a share of the largest value


def fitted_q(data: Dataset, policy: Any, gamma: float = 0.99) -> Estimate:
    """Fitted Q evaluation (Le, Voloshin and Yue, 2019), with a table.

    Q is regressed on r + gamma Q(s', policy) until it stops changing, and stays 0 on unseen pairs.
    This is the dual of exact DualDICE, whose value is this one over 1 - `uncovered`.
    """
    problem = Problem(fitted_q, data, policy, gamma)
    _, values = _fit(problem.model, problem)
    return problem.answer((1 - problem.gamma) * values[data.initial_states].mean())


def doubly_robust(
    data: Dataset, policy: Any, gamma: float = 0.99, *, behavior: Any = None
) -> Estimate:
    """Per-decision doubly robust estimation (Jiang and Li, 2016).

    Importance sampling of the temporal differences corrects a fitted Q. The even episodes use the
    Q of the odd ones and the reverse, since a Q fitted to the same episodes would bias the result.
    """
    problem = Problem(doubly_robust, data, policy, gamma, behavior=behavior)
    weights, gamma = ordinary_weights(problem, behavior), problem.gamma
    q, values = np.zeros((2, *problem.policy.shape)), np.zeros((2, data.n_states))
    for fold in range(2):
        others = np.arange(1 - fold, data.n_episodes, 2)
        if len(others):
            q[fold], values[fold] = _fit(empirical_model(data.select(others)), problem)
    folds = data.episode_ids % 2
    futures = gamma * values[folds, data.next_states] * ~data.terminated
    differences = data.rewards + futures - q[folds, data.states, data.actions]
    direct = (1 - gamma) * values[folds[data.episode_starts], data.initial_states].mean()
    with np.errstate(over="ignore", invalid="ignore"):  # `answer` refuses the result
        value, sample_size = direct + (weights * differences).sum(), effective_sample_size(weights)
    return problem.answer(value, sample_size=sample_size)


def _fit(model: EmpiricalModel, problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """(S, A) Q and (S,) V. A table's least-squares fit is each pair's mean target."""
    policy, gamma = problem.policy, problem.gamma
    continuing = gamma * ~model.terminated
    chances = policy.ravel()[model.pairs] * model.probabilities * continuing
    taken = np.flatnonzero(chances)
    bounds = np.searchsorted(model.pairs[taken], np.arange(model.n_states + 1) * model.n_actions)
    rows = bounds.view(np.uint64), model.next_states[taken].view(np.uint64), chances[taken]
    values, converged = _iterate(rows, (policy * model.mean_rewards).sum(axis=1))
    if not converged:
        raise BenchError(
            f"Fitted Q evaluation did not settle in {MAX_FITS:,} fits at gamma {gamma}. "
            "Use a lower gamma, or dualdice, which solves for the same value directly."
        )
    return model.mean_rewards + model.expectation(continuing * values[model.next_states]), values


@compiled
def _iterate(rows: tuple, rewards: np.ndarray) -> tuple:
    """Repeat the fit, keeping only V, which is all that the next fit's targets need."""
    bounds, next_states, chances = rows
    values, fitted = np.zeros(len(rewards)), np.zeros(len(rewards))
    for _ in range(MAX_FITS):
        change = largest = 0.0
        for state in range(len(rewards)):
            value = rewards[state]
            for k in range(bounds[state], bounds[state + 1]):
                value += chances[k] * values[next_states[k]]
            fitted[state] = value
            change, largest = max(change, abs(value - values[state])), max(largest, abs(value))
        values, fitted = fitted, values
        if change <= TOLERANCE * largest:
            return values, True
    return values, False
