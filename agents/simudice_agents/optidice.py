"""OptiDICE: optimise the occupancy directly, keeping it close to the data's.

Source: Lee, Jeon, Lee, Pineau and Kim (2021), "OptiDICE: Offline Policy Optimization via Stationary
Distribution Correction Estimation", the tabular form. It maximises E_d[r] - alpha * D_f(d || d_D)
over the empirical model's occupancies d, with f(x) = (x - 1)^2 / 2, by minimising the dual
    L(nu)   = (1 - gamma) E_start[nu(s)] + alpha / 2 * E_D[w(s, a)^2] + constant
    w(s, a) = max(0, 1 + (r(s, a) + gamma * E[nu(s')] - nu(s)) / alpha)
with Newton's method. The policy is proportional to w * d_D, where d_D is the occupancy of the
counted behaviour.

Deviations:
- Conjugate gradients solve each Newton step, so no S x S matrix is formed.
- Nothing follows a termination: there is no absorbing state for the divergence to count.
- Rewards are divided by the largest in size, so that one `alpha` suits any unit.
- In a state without data, nu is fixed at `dead_end_value` and the policy is uniform. A seen state
  that the optimised occupancy avoids keeps the behaviour.
"""

from dataclasses import dataclass

import numpy as np

import simudice_bench as sb
from simudice_agents.empirical import (
    check_gamma,
    continuations,
    dead_end_value,
    normalised,
    reward_scale,
    solve,
)

MAX_NEWTON_STEPS = 2_000
MAX_CG_STEPS = 300
TOLERANCE = 1e-4  # a state's imbalance of flow, as a share of its occupancy in the data
RIDGE = 1e-2  # curvature granted to pairs with w = 0, which keeps each step finite


@dataclass(frozen=True)
class OptiDICE:
    """The best occupancy within a chi-squared penalty of the data's."""

    gamma: float = 0.99
    alpha: float = 0.003

    def __post_init__(self) -> None:
        check_gamma(self.gamma)
        sb.check_number("alpha", self.alpha, 1e-4, 1e6)

    def fit(self, data: sb.Dataset, rng: np.random.Generator) -> np.ndarray:
        model = sb.empirical_model(data)
        weights = self.ratios(data, model) * model.counts
        return normalised(np.where(weights.any(axis=1, keepdims=True), weights, model.counts))

    def ratios(self, data: sb.Dataset, model: sb.EmpiricalModel) -> np.ndarray:
        """(S, A) w, the optimised occupancy over the data's; 0 on unseen pairs."""
        logged = sb.occupancy(model, normalised(model.counts), self.gamma) * model.seen
        pairs = np.flatnonzero(logged > 1e-100)  # any less would underflow when squared
        # nu starts at the optimal values, its limit as alpha falls. From zero, Newton crawls.
        q = solve(model, model.mean_rewards, self.gamma, dead_end_value(data, self.gamma))
        advantages = q.ravel()[pairs] - q.max(axis=1)[pairs // data.n_actions]
        margins = 1 + advantages / (self.alpha * reward_scale(data))
        rows = pairs, pairs // data.n_actions, *continuations(model, self.gamma)
        source = (1 - self.gamma) * model.start
        ratios = np.zeros(logged.shape)
        ratios.flat[pairs], imbalance = _minimise(rows, margins, logged.ravel()[pairs], source)
        if not imbalance < 1e-3:
            raise sb.BenchError("OptiDICE did not converge. Raise alpha or lower gamma.")
        return ratios


@sb.compiled
def _minimise(rows: tuple, margins: np.ndarray, logged: np.ndarray, source: np.ndarray) -> tuple:
    """Newton's method on L, whose gradient is each state's inflow less its outflow.

    `margins` is w before its cut at zero, and follows nu, which is in units of alpha.
    Returns w and the total imbalance left.
    """
    n_states, states = len(source), rows[1]
    mass = _by_state(states, logged, n_states)
    free = mass > 0
    for _ in range(MAX_NEWTON_STEPS):
        gradient = (source + _net_inflow(rows, logged * np.maximum(margins, 0), n_states)) * free
        if (np.abs(gradient) <= TOLERANCE * mass).all():
            break
        step = _newton_step(rows, logged * ((margins > 0) + RIDGE), gradient)
        shifts = _differences(rows, step)
        margins += _step_size(margins, shifts, logged, (source * step).sum()) * shifts
    return np.maximum(margins, 0), np.abs(gradient).sum()


@sb.compiled
def _newton_step(rows: tuple, curvature: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    """Conjugate gradients, with each state scaled by its own pairs' curvature."""
    n_states = len(gradient)
    own = _by_state(rows[1], curvature, n_states)
    scaling = (own > 0) / (own + 1e-300)
    step, residual = np.zeros(n_states), -gradient
    direction = scaling * residual
    size = first_size = (residual * direction).sum()
    for _ in range(MAX_CG_STEPS):
        product = _net_inflow(rows, curvature * _differences(rows, direction), n_states)
        length = size / (direction * product).sum()
        step += length * direction
        residual -= length * product
        last_size, size = size, (residual * scaling * residual).sum()
        if size < 1e-2 * first_size:
            break
        direction = scaling * residual + size / last_size * direction
    return step


@sb.compiled
def _step_size(margins: np.ndarray, shifts: np.ndarray, logged: np.ndarray, drift: float) -> float:
    """The first of 1, 1/2, 1/4, ... at which L is not rising, to within rounding."""
    size = 1.0
    start = drift + (logged * np.maximum(margins, 0) * shifts).sum()
    while size > 1e-9:
        slope = drift + (logged * np.maximum(margins + size * shifts, 0) * shifts).sum()
        if slope <= -1e-3 * start:
            break
        size /= 2
    return size


@sb.compiled
def _differences(rows: tuple, nu: np.ndarray) -> np.ndarray:
    """gamma * E[nu(s')] - nu(s) for each pair."""
    pairs, states, offsets, next_states, weights = rows
    differences = np.empty(len(pairs))
    for i, pair in enumerate(pairs):
        total = -nu[states[i]]
        for k in range(offsets[pair], offsets[pair + 1]):
            total += weights[k] * nu[next_states[k]]
        differences[i] = total
    return differences


@sb.compiled
def _net_inflow(rows: tuple, flows: np.ndarray, n_states: int) -> np.ndarray:
    """The transpose of `_differences`: each state's discounted inflow less its outflow."""
    pairs, states, offsets, next_states, weights = rows
    net = np.zeros(n_states)
    for i, pair in enumerate(pairs):
        net[states[i]] -= flows[i]
        for k in range(offsets[pair], offsets[pair + 1]):
            net[next_states[k]] += weights[k] * flows[i]
    return net


@sb.compiled
def _by_state(states: np.ndarray, values: np.ndarray, n_states: int) -> np.ndarray:
    totals = np.zeros(n_states)
    for i, state in enumerate(states):
        totals[state] += values[i]
    return totals
