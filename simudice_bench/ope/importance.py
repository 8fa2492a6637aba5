"""Per-decision importance sampling (Precup, Sutton and Singh, 2000).

A step's reward is weighted by the product of the policy ratios up to and including its action.
Nothing is counted after an episode is cut off.
"""

from typing import Any

import numpy as np

from simudice_bench.compilation import compiled
from simudice_bench.data.dataset import Dataset
from simudice_bench.ope.problem import Problem
from simudice_bench.ope.result import Estimate


def importance_sampling(
    data: Dataset, policy: Any, gamma: float = 0.99, *, behavior: Any = None
) -> Estimate:
    """Ordinary per-decision importance sampling."""
    problem = Problem(importance_sampling, data, policy, gamma, behavior=behavior)
    return problem.weighted_answer(ordinary_weights(problem, behavior))


def weighted_importance_sampling(
    data: Dataset, policy: Any, gamma: float = 0.99, *, behavior: Any = None
) -> Estimate:
    """Weighted per-decision importance sampling.

    Each step's weights are divided by their sum over all episodes. One that has ended stays in
    that sum with its last weight, as if in an absorbing state.
    """
    problem = Problem(weighted_importance_sampling, data, policy, gamma, behavior=behavior)
    logs, lengths = _log_products(problem, behavior), data.episode_lengths
    running, ended = np.full((2, lengths.max() + 1), -np.inf)
    np.logaddexp.at(running, data.steps, logs)
    np.logaddexp.at(ended, lengths, logs[data.episode_starts + lengths - 1])
    totals = np.logaddexp(running, np.logaddexp.accumulate(ended))
    totals[totals == -np.inf] = 0.0  # no episode follows the policy this far: all weights stay 0
    return problem.weighted_answer(_discounted(problem, logs - totals[data.steps]))


def ordinary_weights(problem: Problem, behavior: Any) -> np.ndarray:
    """(N,) (1 - gamma) gamma^t (product of policy ratios) / episodes."""
    return _discounted(problem, _log_products(problem, behavior)) / problem.data.n_episodes


def _log_products(problem: Problem, behavior: Any) -> np.ndarray:
    # Logarithms, since the products of a long episode overflow.
    with np.errstate(divide="ignore"):
        return _running_sums(np.log(problem.policy_ratios(behavior)), problem.data.steps)


def _discounted(problem: Problem, logs: np.ndarray) -> np.ndarray:
    gamma, steps = problem.gamma, problem.data.steps
    discounts = steps * np.log(gamma) if gamma else np.where(steps, -np.inf, 0.0)
    with np.errstate(over="ignore"):
        return (1 - gamma) * np.exp(logs + discounts)


@compiled
def _running_sums(values: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Cumulative sums that start again with each episode, in place."""
    for i in range(len(values)):
        if steps[i]:
            values[i] += values[i - 1]
    return values
