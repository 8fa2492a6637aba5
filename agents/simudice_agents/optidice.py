"""OptiDICE: optimise the occupancy directly, keeping it close to the data's.

Source: Lee, Jeon, Lee, Pineau and Kim (2021), "OptiDICE: Offline Policy Optimization via Stationary
Distribution Correction Estimation", the tabular form. It maximises E_d[r] - alpha * D_f(d || d_D)
over the empirical model's occupancies d, with f(x) = (x - 1)^2 / 2, by minimising the dual
    L(nu)   = (1 - gamma) E_start[nu(s)] + alpha / 2 * E_D[w(s, a)^2] + constant
    w(s, a) = max(0, 1 + (r(s, a) + gamma * E[nu(s')] - nu(s)) / alpha)
with Newton's method. The policy is proportional to w * d_D, where d_D is the occupancy of the
counted behaviour. As in the authors' code, alpha is 1 / episodes (times `strength`), terminations
lead to an absorbing state that the divergence counts, and a state that the optimised occupancy
avoids takes the empirical model's best action.

Deviations:
- Conjugate gradients solve each Newton step, so no S x S matrix is formed.
- The behaviour is not given, so it is estimated as N(s, a) / N(s).
- Rewards are divided by the largest in size, so that one `alpha` suits any unit.
- In a state without data, nu is fixed at `dead_end_value`.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

import simudice_bench as sb
from simudice_agents.empirical import (
    GAMMAS,
    TUNED,
    check_gamma,
    continuations,
    dead_end_value,
    normalised,
    reward_scale,
    solve,
)
from simudice_agents.visited import UNSEEN, Visited, check_unseen

MIN_ALPHA = 1e-4  # below it, Newton's method can stall
MAX_NEWTON_STEPS = 2_000
MAX_CG_STEPS = 300
TOLERANCE = 1e-4  # a state's imbalance of flow, as a share of its occupancy in the data
RIDGE = 1e-2  # curvature granted to pairs with w = 0, which keeps each step finite


@dataclass(frozen=True)
class OptiDICE:
    """The best occupancy within a chi-squared penalty of the data's (Lee et al., 2021)."""

    gamma: float = 0.99
    alpha: float | None = None  # None: strength / episodes
    strength: float = 1.0
    absorbing: bool = True  # False: nothing follows a termination
    avoided: str = "greedy"  # or "behavior", which a state keeps if it has no occupancy at all
    unseen: str = "uniform"

    tuning: ClassVar = TUNED
    search_space: ClassVar = (
        {"gamma": GAMMAS[:2], "strength": (0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)},
        {"gamma": GAMMAS},
        {"absorbing": (True, False)},
        {"avoided": ("greedy", "behavior")},
        {"unseen": UNSEEN},
    )

    def __post_init__(self) -> None:
        check_gamma(self.gamma)
        if self.alpha is not None:
            sb.check_number("alpha", self.alpha, MIN_ALPHA, 1e6)
        sb.check_number("strength", self.strength, 0, 1e6)
        sb.check_choice("absorbing", self.absorbing, (False, True))
        sb.check_choice("avoided", self.avoided, ("greedy", "behavior"))
        check_unseen(self.unseen)

    def fit(self, data: sb.Dataset, rng: np.random.Generator) -> np.ndarray:
        visited = Visited(data)
        model = _with_absorbing_state(visited.model) if self.absorbing else visited.model
        q = solve(model, model.mean_rewards, self.gamma, dead_end_value(data, self.gamma))
        weights = self.ratios(data, model, q) * model.counts
        # The solver can leave a trace of occupancy, up to its tolerance, in a state that it avoids.
        trace, otherwise = 2 * TOLERANCE * model.counts.sum(axis=1), sb.greedy_policy(q)
        if self.avoided == "behavior":
            trace, otherwise = 0.0, model.counts
        policy = normalised(np.where((weights.sum(axis=1) > trace)[:, None], weights, otherwise))
        return visited.policy(policy[: visited.model.n_states], self.unseen)

    def ratios(self, data: sb.Dataset, model: sb.EmpiricalModel, q: np.ndarray) -> np.ndarray:
        """(S, A) w, the optimised occupancy over the data's, given the model's optimal `q`."""
        alpha = self.alpha or max(self.strength / data.n_episodes, MIN_ALPHA)
        logged = sb.occupancy(model, normalised(model.counts), self.gamma) * model.seen
        pairs = np.flatnonzero(logged > 1e-100)  # any less would underflow when squared
        # nu starts at the optimal values, its limit as alpha falls. From zero, Newton crawls.
        advantages = q.ravel()[pairs] - q.max(axis=1)[pairs // data.n_actions]
        margins = 1 + advantages / (alpha * reward_scale(data))
        rows = pairs, pairs // data.n_actions, *continuations(model, self.gamma)
        source = (1 - self.gamma) * model.start
        ratios = np.zeros(logged.shape)
        ratios.flat[pairs], imbalance = _minimise(rows, margins, logged.ravel()[pairs], source)
        if not imbalance < 1e-3:
            raise sb.BenchError("OptiDICE did not converge. Raise alpha or lower gamma.")
        return ratios


def _with_absorbing_state(model: sb.EmpiricalModel) -> sb.EmpiricalModel:
    """Every termination leads to one more state, whose first action stays there for no reward."""
    last, outcomes = model.n_states, len(model.rewards) + 1
    return replace(
        model,
        n_states=last + 1,
        start=np.append(model.start, 0.0),
        offsets=np.append(model.offsets, np.full(model.n_actions, outcomes)),
        next_states=np.append(np.where(model.terminated, last, model.next_states), last),
        probabilities=np.append(model.probabilities, 1.0),
        rewards=np.append(model.rewards, 0.0),
        terminated=np.zeros(outcomes, bool),
        counts=np.vstack([model.counts, np.eye(1, model.n_actions, dtype=np.int64)]),
        outcome_counts=np.append(model.outcome_counts, 1),
    )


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
