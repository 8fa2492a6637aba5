"""Estimators that rest on the data's model: fitted Q, its completion, and its correction."""

from dataclasses import replace
from typing import Any

import numpy as np

from simudice_bench.data.dataset import Dataset
from simudice_bench.ope.answers import answer, effective_sample_size
from simudice_bench.ope.completion import completed_flow
from simudice_bench.ope.flow import Flow
from simudice_bench.ope.importance import ordinary_weights
from simudice_bench.ope.problem import Problem
from simudice_bench.ope.result import Estimate


def fitted_q(
    data: Dataset, policy: Any, gamma: float = 0.99, horizon: int | None = None
) -> Estimate:
    """Fitted Q evaluation (Le, Voloshin and Yue, 2019), with a table that is 0 on unseen pairs.

    A table's least-squares fit is each pair's mean target, so the fits end at the policy's values
    in the empirical model. That is solved for directly.
    """
    problem = Problem(fitted_q, data, policy, gamma, horizon)
    return answer(problem, problem.raw_value)


def model_based(
    data: Dataset, policy: Any, gamma: float = 0.99, horizon: int | None = None
) -> Estimate:
    """The policy's return in the data's model, where rare actions stand in for unseen ones."""
    problem = Problem(model_based, data, policy, gamma, horizon)
    value = completed_flow(problem).expected_return / problem.discounting.total
    return answer(problem, value, raw=problem.raw_value)


def doubly_robust(
    data: Dataset,
    policy: Any,
    gamma: float = 0.99,
    horizon: int | None = None,
    *,
    behavior: Any = None,
) -> Estimate:
    """Per-decision doubly robust estimation (Jiang and Li, 2016).

    Importance sampling of the temporal differences corrects a fitted Q. The even episodes use the
    Q of the odd ones and the reverse, since a Q fitted to the same episodes would bias the result.
    """
    problem = Problem(doubly_robust, data, policy, gamma, horizon, behavior=behavior)
    weights, data = ordinary_weights(problem, behavior), problem.data
    differences, direct = data.rewards.copy(), np.zeros(len(data))
    for rows, others in problem.tally.folds:
        flow = replace(problem.flow, model=others)
        differences[rows] += _value_changes(problem, flow, rows)
        firsts = rows[data.steps[rows] == 0]
        direct[firsts] = flow.values[0, data.states[firsts]]
    with np.errstate(over="ignore", invalid="ignore"):  # `answer` refuses the result
        terms = direct / (data.n_episodes * problem.discounting.total) + weights * differences
        value, size = float(terms.sum()), effective_sample_size(weights)
    return answer(problem, value, sample_size=size, _terms=terms)


def _value_changes(problem: Problem, flow: Flow, rows: np.ndarray) -> np.ndarray:
    """Compute gamma V(s') - Q(s, a) at `rows` of the data, which are in the order of steps."""
    data, pairs = problem.data, problem.tally.pairs[rows]
    layers = problem.discounting.layer(data.steps[rows])
    following = flow.values.ravel()[(layers + 1) * data.n_states + data.next_states[rows]]
    changes = problem.gamma * following * ~data.terminated[rows]
    bounds = np.searchsorted(layers, np.arange(layers[-1] + 2))
    for layer in range(len(bounds) - 1):
        span = slice(bounds[layer], bounds[layer + 1])
        changes[span] -= flow.q(layer).ravel()[pairs[span]]
    return changes
