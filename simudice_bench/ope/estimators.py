"""The built-in estimators by name, and the way in for a user's own."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from numbers import Real
from types import MappingProxyType
from typing import Any

import numpy as np

from simudice_bench.data.dataset import Dataset
from simudice_bench.errors import BenchError, check_choice, check_number
from simudice_bench.mdp.policy import as_policy
from simudice_bench.ope.answers import answer
from simudice_bench.ope.dice import bestdice, coindice, dualdice, dualdice_minimax, gendice
from simudice_bench.ope.fitted_q import doubly_robust, fitted_q, model_based
from simudice_bench.ope.importance import importance_sampling, weighted_importance_sampling
from simudice_bench.ope.neural import neural_dualdice
from simudice_bench.ope.problem import Problem
from simudice_bench.ope.result import Estimate
from simudice_bench.ope.state_ratios import dualdice_state, stationary_ratios

_BUILT_IN: tuple[Callable[..., Estimate], ...] = (
    model_based,
    dualdice,
    dualdice_minimax,
    dualdice_state,
    neural_dualdice,
    gendice,
    bestdice,
    coindice,
    stationary_ratios,
    importance_sampling,
    weighted_importance_sampling,
    doubly_robust,
    fitted_q,
)
ESTIMATORS = MappingProxyType({each.__name__.replace("_", "-"): each for each in _BUILT_IN})
_FORMS = "a value, (value, ratios), (value, (low, high)), (value, ratios, (low, high))"


def estimate(
    estimator: str | Callable[..., Any],
    data: Dataset,
    policy: Any,
    gamma: float = 0.99,
    horizon: int | None = None,
) -> Estimate:
    """Run a built-in estimator by name, or any `estimator(data, policy, gamma)`.

    Yours gets the policy as probabilities, and `horizon=` if you give one. It returns a value,
    which (S, A) ratios and a 95% (low, high) interval may follow, or an `Estimate`. The result has
    the diagnostics of a built-in estimator's, and its interval unless yours gave one.
    """
    if isinstance(estimator, str) or not callable(estimator):
        check_choice("estimator", estimator, ESTIMATORS)
        return ESTIMATORS[estimator](data, policy, gamma, horizon)
    if any(estimator is each for each in _BUILT_IN):
        return estimator(data, policy, gamma, horizon)
    if horizon is not None and not takes(estimator, "horizon"):
        raise BenchError("This estimator takes no horizon. Add that argument to it, or pass none.")
    problem = Problem(_call_users_estimator, data, policy, gamma, horizon)
    table = as_policy(policy, data.n_states, data.n_actions, problem.horizon)
    call = estimator if horizon is None else partial(estimator, horizon=horizon)
    problem.options = {"estimate_on": partial(estimate, estimator, policy=table, horizon=horizon)}
    given = call(data, table.copy(), problem.gamma)
    if not isinstance(given, Estimate):
        value, ratios, own = _parts(given)
        return answer(problem, value, _checked_ratios(ratios, problem), _given_interval=own)
    # It may be of other data or another policy, so a bootstrap must go through `estimator`.
    if given._problem.shares_data_with(problem):
        return replace(given, _problem=problem)
    ratios = _checked_ratios(given.ratios, problem)
    return replace(given, _problem=problem, _ratios=ratios, _terms=None)


def _call_users_estimator(
    data: Dataset, _: Any, gamma: float, __: Any, estimate_on: Callable
) -> Estimate:
    """A user's estimator may read the policy in unvisited states, so it keeps the whole table."""
    return estimate_on(data, gamma=gamma)


def takes(estimator: Callable[..., Any], keyword: str) -> bool:
    """Say whether the estimator can be called with this keyword."""
    try:
        inspect.signature(estimator).bind_partial("data", "policy", "gamma", **{keyword: None})
    except TypeError:
        return False
    return True


def _parts(given: Any) -> tuple[float, Any, tuple[float, float] | None]:
    """Split an answer into value, ratios and interval. Ratios have rows; an interval has none."""
    value, *rest = given if isinstance(given, tuple) and len(given) in (2, 3) else (given,)
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if not isinstance(value, Real):
        raise BenchError(
            f"An estimator must return {_FORMS} or an Estimate, not {type(value).__name__}."
        )
    own = None
    if rest and _is_pair(rest[-1]):
        own = _checked_interval(*rest.pop())
    elif len(rest) == 2 and _is_pair(rest):
        own, rest = _checked_interval(*rest), []
    elif len(rest) == 2:
        raise BenchError("The estimator's interval must be two numbers: (low, high).")
    return check_number("The estimator's value", value), rest[0] if rest else None, own


def _is_pair(ends: Any) -> bool:
    listed = ends.tolist() if isinstance(ends, np.ndarray) and ends.ndim == 1 else ends
    sized = isinstance(listed, tuple | list) and len(listed) == 2
    return sized and all(isinstance(end, Real) for end in listed)


def _checked_interval(low: Any, high: Any) -> tuple[float, float]:
    if not low <= high:
        raise BenchError(
            f"The estimator's interval must run from low to high, not {low} to {high}."
        )
    return float(low), float(high)


def _checked_ratios(ratios: Any, problem: Problem) -> np.ndarray | None:
    if ratios is None:
        return None
    expected = f"The estimator's ratios must be numbers of shape {problem.tally.shape}"
    try:
        array = np.asarray(ratios, np.float64)
    except (TypeError, ValueError) as error:
        raise BenchError(f"{expected}: {error}") from error
    if array.shape != problem.tally.shape:
        raise BenchError(f"{expected}, not {array.shape}.")
    array = np.where(problem.model.seen, array[problem.tally.states], 0.0)
    if not np.isfinite(array).all():
        raise BenchError("The estimator's ratios hold NaN or infinity on a seen pair.")
    return array
