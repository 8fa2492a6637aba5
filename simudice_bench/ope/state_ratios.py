"""Estimators that learn a ratio w(s) for each state and take the action's from the behaviour.

Both ask that the reweighted data conserve the policy's flow. With d the data's frequencies and
rho a step's policy ratio, for each seen state x:
    d(x) w(x) = (1 - gamma) start(x) + gamma E_D[w(s) rho 1(s' = x, not terminated)]
The sampled rho do not average 1 in each state, so with little data the solution can be negative.
With a horizon there is a w for each step, and the flow runs from one step to the next.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from simudice_bench.data.dataset import Dataset
from simudice_bench.mdp.chain import Chain, policy_chain
from simudice_bench.mdp.solver import SingularError
from simudice_bench.ope.answers import normalised, weighted_answer
from simudice_bench.ope.least_squares import ROUNDING, solve_least_squares, solve_nonnegative
from simudice_bench.ope.problem import Problem
from simudice_bench.ope.result import Estimate


def dualdice_state(
    data: Dataset,
    policy: Any,
    gamma: float = 0.99,
    horizon: int | None = None,
    *,
    behavior: Any = None,
) -> Estimate:
    """DualDICE (Nachum et al., 2019) with state ratios and a known behaviour, solved exactly.

    It minimises E_D[(nu(s) - gamma E[rho nu(s') | s])^2] / 2 - (1 - gamma) E[nu(s0)], whose
    residuals solve the flow equations. The value is self-normalised.
    """
    problem = Problem(dualdice_state, data, policy, gamma, horizon, behavior=behavior)
    weighted, caveats = _WeightedSteps(problem, behavior, np.ones(len(data))), []
    try:
        visits = weighted.flow.visits
    except SingularError:
        visits = solve_least_squares(weighted.chain, problem.model.start)[None]
        caveats.append("The objective has no unique minimum: these are least-squares ratios.")
    if visits[:, weighted.seen].min() < -ROUNDING * abs(visits).max():
        caveats.append("Some ratios are negative: the data is too thin for state ratios.")
    weights, mass = weighted.weigh(visits)
    return weighted_answer(problem, weights, mass=mass, normalise=True, caveats=caveats)


def stationary_ratios(
    data: Dataset,
    policy: Any,
    gamma: float = 0.99,
    horizon: int | None = None,
    *,
    behavior: Any = None,
) -> Estimate:
    """The stationary state-ratio method of Liu, Li, Tang and Zhou (2018), with a table.

    Steps are weighted by gamma^step, w >= 0 minimises the squared violation of the flow equations
    (their loss with a delta kernel), and the weights are self-normalised. The mass that follows
    a termination counts in the normaliser, as an absorbing state's would.
    """
    problem = Problem(stationary_ratios, data, policy, gamma, horizon, behavior=behavior)
    # The lower bound keeps a seen state's frequency above zero where gamma^step underflows.
    discounts = np.maximum(problem.gamma ** np.arange(data.episode_lengths.max()), 1e-200)
    weighted = _WeightedSteps(problem, behavior, discounts[problem.data.steps])
    if problem.horizon is None:
        visits = solve_nonnegative(weighted.chain, problem.model.start)[None]
    else:
        visits = weighted.flow.visits  # which a flow that only runs forward keeps non-negative
    weights, mass = weighted.weigh(visits)
    scale = normalised(1.0, mass)
    with np.errstate(invalid="ignore"):  # the answer refuses the result
        return weighted_answer(problem, weights * scale, mass=mass * scale)


class _WeightedSteps:
    """The policy in a model whose chances are the steps' frequencies over their propensities."""

    def __init__(self, problem: Problem, behavior: Any, frequencies: np.ndarray) -> None:
        data, self._tally = problem.data, problem.tally
        totals = np.bincount(data.states, frequencies, data.n_states)
        self.seen = totals > 0
        self._shares = frequencies / (totals[data.states] * problem.propensities(behavior))
        chances = np.bincount(self._tally.outcomes, self._shares)
        model = replace(problem.model, probabilities=chances)
        self.flow = replace(problem.flow, model=model)

    @property
    def chain(self) -> Chain:
        """The links into the seen states, which alone have an equation."""
        flow, model = self.flow, self.flow.model
        ending = replace(model, terminated=model.terminated | ~self.seen[model.next_states])
        return policy_chain(ending, flow.policy[0], flow.discounting.gamma)

    def weigh(self, visits: np.ndarray) -> tuple[np.ndarray, float]:
        """Turn (T, V) visits into (N,) weights, and total them with steps after terminations."""
        flow, discounting = self.flow, self.flow.discounting
        with np.errstate(over="ignore", invalid="ignore"):
            weights = flow.by_pair(visits).ravel()[self._tally.pairs] * self._shares
            after = flow.by_pair(visits * (discounting.remaining[:-1, None] - 1))
            mass = weights.sum() + np.vdot(after, flow.model.expectation(flow.model.terminated))
        return weights / discounting.total, float(mass) / discounting.total
