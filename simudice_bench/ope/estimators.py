"""The built-in estimators by name, and the way in for a user's own."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from numbers import Real
from types import MappingProxyType
from typing import Any

import numpy as np

from simudice_bench.data.dataset import Dataset
from simudice_bench.errors import BenchError, check_choice, check_number
from simudice_bench.ope.dice import dualdice, dualdice_minimax
from simudice_bench.ope.fitted_q import doubly_robust, fitted_q
from simudice_bench.ope.importance import importance_sampling, weighted_importance_sampling
from simudice_bench.ope.problem import Problem
from simudice_bench.ope.result import Estimate
from simudice_bench.ope.state_ratios import dualdice_state, stationary_ratios

_BUILT_IN: tuple[Callable[..., Estimate], ...] = (
    dualdice,
    dualdice_minimax,
    dualdice_state,
    stationary_ratios,
    importance_sampling,
    weighted_importance_sampling,
    doubly_robust,
    fitted_q,
)
ESTIMATORS = MappingProxyType({each.__name__.replace("_", "-"): each for each in _BUILT_IN})


def estimate(
    estimator: str | Callable[..., Any], data: Dataset, policy: Any, gamma: float = 0.99
) -> Estimate:
    """Run a built-in estimator by name, or any `estimator(data, policy, gamma)`.

    Yours gets (S, A) probabilities, and returns a value, a (value, ratios) pair or an `Estimate`.
    The result has the diagnostics and the bootstrap of a built-in estimator's.
    """
    if isinstance(estimator, str) or not callable(estimator):
        check_choice("estimator", estimator, ESTIMATORS)
        return ESTIMATORS[estimator](data, policy, gamma)
    problem = Problem(partial(estimate, estimator), data, policy, gamma)
    answer = estimator(data, problem.policy.copy(), problem.gamma)
    if isinstance(answer, Estimate):
        # It may be of other data or another policy, so the bootstrap must go through `estimator`.
        return replace(answer, _data=data, _repeat=problem.repeat)
    value, ratios = answer if isinstance(answer, tuple) and len(answer) == 2 else (answer, None)
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if not isinstance(value, Real):
        raise BenchError(
            "An estimator must return a value, a (value, ratios) pair or an Estimate, "
            f"not {type(value).__name__}."
        )
    value = check_number("The estimator's value", value)
    return problem.answer(value, None if ratios is None else _checked_ratios(ratios, problem))


def _checked_ratios(ratios: Any, problem: Problem) -> np.ndarray:
    expected = f"The estimator's ratios must be numbers of shape {problem.policy.shape}"
    try:
        array = np.asarray(ratios, np.float64)
    except (TypeError, ValueError) as error:
        raise BenchError(f"{expected}: {error}") from error
    if array.shape != problem.policy.shape:
        raise BenchError(f"{expected}, not {array.shape}.")
    array = np.where(problem.model.seen, array, 0.0)
    if not np.isfinite(array).all():
        raise BenchError("The estimator's ratios hold NaN or infinity on a seen pair.")
    return array
