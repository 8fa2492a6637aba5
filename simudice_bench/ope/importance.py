"""Per-decision importance sampling (Precup, Sutton and Singh, 2000).

A step's reward is weighted by the product of the policy ratios up to and including its action.
Nothing is counted after an episode is cut off.
"""

from typing import Any

import numpy as np

from simudice_bench.compilation import compiled
from simudice_bench.data.dataset import Dataset
from simudice_bench.ope.answers import weighted_answer
from simudice_bench.ope.problem import Problem
from simudice_bench.ope.result import Estimate


def importance_sampling(
    data: Dataset,
    policy: Any,
    gamma: float = 0.99,
    horizon: int | None = None,
    *,
    behavior: Any = None,
) -> Estimate:
    """Ordinary per-decision importance sampling (Precup, Sutton and Singh, 2000)."""
    problem = Problem(importance_sampling, data, policy, gamma, horizon, behavior=behavior)
    weights = ordinary_weights(problem, behavior)
    with np.errstate(over="ignore", invalid="ignore"):  # the answer refuses the result
        return weighted_answer(problem, weights, _terms=weights * data.rewards)


def weighted_importance_sampling(
    data: Dataset,
    policy: Any,
    gamma: float = 0.99,
    horizon: int | None = None,
    *,
    behavior: Any = None,
) -> Estimate:
    """Per-decision importance sampling, normalised at each step (Precup, Sutton and Singh, 2000).

    Each step's weights are divided by their sum over all episodes. One that has ended stays in
    that sum with its last weight, as if in an absorbing state.
    """
    problem = Problem(weighted_importance_sampling, data, policy, gamma, horizon, behavior=behavior)
    logs = _log_products(problem, behavior)
    lengths, steps = data.episode_lengths, problem.data.steps
    size = lengths.max() + 1
    running = _log_sums(logs, steps, size)
    ended = _log_sums(logs[lengths.cumsum() - 1], lengths, size)
    totals = np.logaddexp(running, np.logaddexp.accumulate(ended))
    totals[totals == -np.inf] = 0.0  # no episode follows the policy this far: all weights stay 0
    weights = np.exp(logs + (problem.discounting.log_weights(np.arange(size)) - totals)[steps])
    return weighted_answer(problem, weights, _terms=weights * data.rewards)


def ordinary_weights(problem: Problem, behavior: Any) -> np.ndarray:
    """Weight each of the N steps by its share of a value and its product of policy ratios."""
    data = problem.data
    discounts = problem.discounting.log_weights(np.arange(data.episode_lengths.max()))
    with np.errstate(over="ignore"):
        return np.exp(_log_products(problem, behavior) + discounts[data.steps]) / data.n_episodes


def _log_products(problem: Problem, behavior: Any) -> np.ndarray:
    # Logarithms, since the products of a long episode overflow.
    ratios = problem.at_steps(problem.policy) / problem.propensities(behavior)
    with np.errstate(divide="ignore"):
        logs = np.log(ratios)
    _running_sums(logs, problem.data.steps)
    return logs


@compiled
def _running_sums(values: np.ndarray, steps: np.ndarray) -> None:
    """Take cumulative sums in place, starting again with each episode."""
    for i in range(len(values)):
        if steps[i]:
            values[i] += values[i - 1]


def _log_sums(logs: np.ndarray, groups: np.ndarray, size: int) -> np.ndarray:
    """Find the logarithm of each of `size` groups' sum of exp(logs)."""
    largest = np.full(size, -np.finfo(float).max)
    np.maximum.at(largest, groups, logs)
    with np.errstate(divide="ignore"):
        return largest + np.log(np.bincount(groups, np.exp(logs - largest[groups]), size))
