"""Estimators that learn a ratio w(s) for each state and take the action's from the behaviour.

Both ask that the reweighted data conserve the policy's flow. With d the data's frequencies and
rho a step's policy ratio, for each seen state x:
    d(x) w(x) = (1 - gamma) start(x) + gamma E_D[w(s) rho 1(s' = x, not terminated)]
The sampled rho do not average 1 in each state, so with little data the solution can be negative.
"""

from typing import Any

import numpy as np

from simudice_bench.data.dataset import Dataset
from simudice_bench.ope.problem import Problem
from simudice_bench.ope.result import Estimate
from simudice_bench.ope.sparse_solvers import (
    ROUNDING,
    solve,
    solve_least_squares,
    solve_nonnegative,
)


def dualdice_state(
    data: Dataset, policy: Any, gamma: float = 0.99, *, behavior: Any = None
) -> Estimate:
    """DualDICE with state ratios and a known behaviour, solved exactly.

    It minimises E_D[(nu(s) - gamma E[rho nu(s') | s])^2] / 2 - (1 - gamma) E[nu(s0)], whose
    residuals solve the flow equations.
    """
    problem = Problem(dualdice_state, data, policy, gamma, behavior=behavior)
    flow = _Flow(problem, behavior, np.ones(len(data)))
    mass, caveats = solve(flow.matrix, flow.source), []
    if mass is None:
        mass = solve_least_squares(flow.matrix, flow.source)
        caveats.append("The objective has no unique minimum: these are least-squares ratios.")
    if mass.min() < -ROUNDING:
        caveats.append("Some ratios are negative: the data is too thin for state ratios.")
    return problem.weighted_answer(flow.step_weights(mass), caveats, normalise=True)


def stationary_ratios(
    data: Dataset, policy: Any, gamma: float = 0.99, *, behavior: Any = None
) -> Estimate:
    """The stationary state-ratio method of Liu, Li, Tang and Zhou (2018), with a table.

    Steps are weighted by gamma^step, w >= 0 minimises the squared violation of the flow equations
    (their loss with a delta kernel), and the weights are self-normalised. The mass that follows
    a termination counts in the normaliser, as an absorbing state's would.
    """
    problem = Problem(stationary_ratios, data, policy, gamma, behavior=behavior)
    # The lower bound keeps a seen state's frequency above zero where gamma^step underflows.
    flow = _Flow(problem, behavior, np.maximum(problem.gamma**data.steps, 1e-200))
    weights = flow.step_weights(solve_nonnegative(flow.matrix, flow.source))
    return problem.weighted_answer(weights / (problem.total_mass(weights) or 1.0))


class _Flow:
    """The flow equations as `matrix @ mass = source`, where mass = d * w on the seen states."""

    def __init__(self, problem: Problem, behavior: Any, frequencies: np.ndarray) -> None:
        from scipy.sparse import csc_array  # slow to import, and no other estimator needs it

        data, gamma = problem.data, problem.gamma
        totals = np.bincount(data.states, frequencies, data.n_states)
        seen = totals > 0
        places, size = seen.cumsum() - 1, int(seen.sum())
        self._places = places[data.states]
        self._shares = problem.policy_ratios(behavior) * frequencies / totals[data.states]
        onward = seen[data.next_states] & ~data.terminated & (self._shares > 0)
        rows = np.append(places[data.next_states[onward]], np.arange(size))
        columns = np.append(self._places[onward], np.arange(size))
        entries = np.append(-gamma * self._shares[onward], np.ones(size))
        self.matrix = csc_array((entries, (rows, columns)), shape=(size, size))
        self.source = (1 - gamma) * problem.model.start[seen]

    def step_weights(self, mass: np.ndarray) -> np.ndarray:
        """(N,) each state's mass, shared among its steps and times their policy ratios."""
        return mass[self._places] * self._shares
