"""DualDICE's Fenchel form, by stochastic descent on nu and ascent on zeta.

    min over nu, max over zeta of
        E_D[(nu(s, a) - gamma (1 - terminated) nu(s', a')) zeta(s, a) - |zeta|^q / q]
        - (1 - gamma) E[nu(s0, a0)]

with 1/p + 1/q = 1 and nu = 0 on unseen pairs. At the saddle point zeta is the ratio, whatever p.

Each step draws one pair and takes its logged transitions as the minibatch. Single transitions,
drawn by frequency, seldom reach the rare pairs that have the largest ratios, and their noise never
fades. Here nu's gradient is kept up to date, so the iterates themselves converge. The scheme is
primal-dual coordinate descent with extrapolation (Alacaoglu, Fercoq and Cevher, 2020).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from simudice_bench.compilation import compiled
from simudice_bench.data.model import EmpiricalModel
from simudice_bench.errors import BenchError, check_integer, check_number
from simudice_bench.mdp.policy import as_policy

PASSES, TOLERANCE = 10_000, 1e-4
MAX_PASSES = 100_000_000
LOWEST_P, HIGHEST_P = 1.25, 4.0
PASSES_PER_CHECK = 10  # of the error
# Sweeps end if the error grows by this factor, or after so many effective horizons.
MAX_ERROR_GROWTH, MAX_SWEEP_HORIZONS = 10, 40
MIN_FREQUENCY = 1e-12  # as a share of the largest, where it sets a pair's weight in the loss


@dataclass(frozen=True, eq=False)
class Saddle:
    ratios: np.ndarray  # (S, A) zeta
    nu: np.ndarray  # (S, A); solved only where the policy acts
    passes: int
    error_bound: float  # on E_D|zeta - exact ratio|


def solve_minimax(
    model: EmpiricalModel,
    frequencies: np.ndarray,
    policy: Any,
    gamma: float,
    rng: np.random.Generator,
    *,
    p: float = 2.0,
    passes: int = PASSES,
    tolerance: float = TOLERANCE,
    sweeps: bool = False,
) -> Saddle:
    """Train the ratios against (S, A) `frequencies`, for the transitions and starts of `model`.

    A pass makes one draw for each pair in play. Training ends after `passes`, or as soon as the
    error bound is within `tolerance`.

    `sweeps` reaches the same ratios several times faster. A pass then takes each pair once, and the
    loss weights pairs by the policy's probabilities, since a rare pair with a huge ratio holds the
    rest back. `nu` is then that loss's.
    """
    descent = Descent(model, frequencies, policy, gamma, rng, p, sweeps)
    return descent.run(check_passes(passes), check_number("tolerance", tolerance, 0))


def check_passes(passes: Any) -> int:
    return check_integer("passes", passes, 1, MAX_PASSES)


class Descent:
    """One run of `solve_minimax`, which can go on from where it stopped."""

    def __init__(
        self,
        model: EmpiricalModel,
        frequencies: np.ndarray,
        policy: Any,
        gamma: float,
        rng: np.random.Generator,
        p: float,
        sweeps: bool,
    ) -> None:
        gamma = check_number("gamma", gamma, 0, 1, open_high=True)
        self._shape = shape = model.n_states, model.n_actions
        policy = as_policy(policy, *shape)
        p = check_number("p", p, LOWEST_P, HIGHEST_P)
        seen, shares = model.seen.ravel(), np.ravel(frequencies)
        if shares.shape != seen.shape or not ((shares > 0) & (shares <= 1))[seen].all():
            raise BenchError(f"frequencies must have shape {shape} and be in (0, 1] on seen pairs.")
        self._gamma, self._rng, self._q, self._sweeps = gamma, rng, p / (p - 1), sweeps
        # A pair that the policy never takes has ratio 0, and its nu affects no other pair.
        self._pairs = pairs = np.flatnonzero(seen & (policy.ravel() > 0))
        outcomes = model.offsets, model.next_states, model.probabilities, model.terminated
        self._rows = _residual_rows(outcomes, pairs, policy, gamma)
        self._frequencies = shares[pairs]
        if sweeps:
            shares = policy.ravel() / (policy.ravel()[pairs].sum() or 1.0)
        self._weights = np.maximum(shares[pairs], MIN_FREQUENCY * shares[seen].max())
        gradient = -(1 - gamma) * (model.start[:, None] * policy).ravel()[pairs]
        self._state = *np.zeros((2, len(pairs))), gradient
        self._done = self._next_rescale = 0
        self._error_bound = self._least = np.inf

    def leads_to(self, passes: int) -> bool:
        """Say whether a new run of so many passes would come by this point."""
        return self._done <= passes and self._done % PASSES_PER_CHECK == 0

    def run(self, passes: int, tolerance: float) -> Saddle:
        while self._done < passes and self._error_bound > tolerance:
            self._stage(min(PASSES_PER_CHECK, passes - self._done))
        zeta, nu, _ = self._state
        tables = np.zeros((2, *self._shape))
        tables.reshape(2, -1)[:, self._pairs] = zeta * self._weights / self._frequencies, nu
        return Saddle(tables[0], tables[1], self._done, self._error_bound)

    def _stage(self, passes: int) -> None:
        (zeta, _, gradient), weights, decay = self._state, self._weights, 1 - self._gamma
        # Only independent draws are sure to converge, so they take over from sweeps that do not.
        is_diverging = self._error_bound > MAX_ERROR_GROWTH * self._least
        if self._sweeps and (is_diverging or self._done * decay > MAX_SWEEP_HORIZONS):
            self._sweeps, self._next_rescale = False, self._done
        if self._done == self._next_rescale:  # ever more seldom: changing steps can diverge
            self._next_rescale = 2 * self._done or PASSES_PER_CHECK
            # These steps damp the slowest mode, which decays by gamma, about critically.
            curvature = _mean_curvature(zeta, weights, self._q)
            pass_steps = (1 if self._sweeps else 2) * curvature / (decay * weights)
            self._steps = pass_steps, *_step_sizes(self._rows, weights, pass_steps)
        order = (_sweeps if self._sweeps else _draws)(len(weights), passes, self._rng)
        _train(self._rows, weights, self._steps, self._state, order, self._q)
        self._done += passes
        # nu's gradient is the flow that zeta fails to conserve, which then decays by gamma a step.
        self._error_bound = float(np.abs(gradient).sum()) / decay
        self._least = min(self._least, self._error_bound)


def _draws(size: int, passes: int, rng: np.random.Generator) -> np.ndarray:
    return (rng.random(passes * size) * size).astype(np.uint64)


def _sweeps(size: int, passes: int, rng: np.random.Generator) -> np.ndarray:
    """Take each pair once a pass, from a random one on. The order keeps rows in the cache."""
    first, pairs = int(rng.random() * size), np.arange(size, dtype=np.uint64)
    return pairs[None].repeat(passes + 1, axis=0).ravel()[first : first + passes * size]


def _mean_curvature(zeta: np.ndarray, weights: np.ndarray, q: float) -> float:
    """Average the second derivative of |zeta|^q / q over the estimated occupancy."""
    sizes = np.abs(zeta)
    if q == 2 or not sizes.any():
        return 1.0
    return (q - 1) * float(np.average(np.maximum(sizes, 1) ** (q - 2), weights=weights * sizes))


@compiled
def _residual_rows(outcomes: tuple, pairs: np.ndarray, policy: np.ndarray, gamma: float) -> tuple:
    """Build the sparse rows of nu - B nu among `pairs`, without repeats."""
    offsets, next_states, probabilities, terminated = outcomes
    n, n_actions = len(pairs), policy.shape[1]
    firsts = np.searchsorted(pairs, np.arange(len(policy) + 1) * n_actions)
    size = n
    for pair in pairs:
        for state in next_states[offsets[pair] : offsets[pair + 1]]:
            size += firsts[state + 1] - firsts[state] if gamma else 0
    bounds, columns, entries = np.zeros(n + 1, np.uint64), np.zeros(size, np.uint64), np.zeros(size)
    used = 0
    for i in range(n):
        own = used
        columns[own], entries[own] = i, 1.0
        used += 1
        for k in range(offsets[pairs[i]], offsets[pairs[i] + 1]):
            state = next_states[k]
            if terminated[k] or not gamma:
                continue
            for j in range(firsts[state], firsts[state + 1]):
                entry = -gamma * probabilities[k] * policy[state, pairs[j] % n_actions]
                if j == i:
                    entries[own] += entry
                else:
                    columns[used], entries[used] = j, entry
                    used += 1
        bounds[i + 1] = used
    return bounds, columns[:used], entries[:used]


@compiled
def _train(
    rows: tuple, weights: np.ndarray, steps: tuple, state: tuple, order: np.ndarray, q: float
) -> None:
    """Take one step for each pair in `order`. `pass_steps` are nu's step sizes for a pass."""
    bounds, columns, entries = rows
    zeta, nu, gradient = state
    pass_steps, zeta_steps, nu_steps = steps
    for i in order:
        first, last = bounds[i], bounds[i + np.uint64(1)]
        residual = 0.0
        for k in range(first, last):
            j = columns[k]
            nu[j] -= nu_steps[j] * gradient[j]
            residual += entries[k] * nu[j]
        before = zeta[i]
        zeta[i] = _proximal_step(before + zeta_steps[i] * residual, zeta_steps[i], q)
        moved = weights[i] * (zeta[i] - before)
        for k in range(first, last):
            j = columns[k]
            gradient[j] += entries[k] * moved
            nu[j] -= pass_steps[j] * entries[k] * moved  # extrapolation, which damps the cycling


@compiled
def _step_sizes(rows: tuple, weights: np.ndarray, pass_steps: np.ndarray) -> tuple:
    """Find the largest safe steps for zeta, and share nu's among the draws of a pass."""
    bounds, columns, entries = rows
    n = len(weights)
    touches, zeta_steps = np.zeros(n), np.empty(n)
    for i in range(n):
        stiffness = 0.0
        for k in range(bounds[i], bounds[i + 1]):
            touches[columns[k]] += 1
            stiffness += pass_steps[columns[k]] * entries[k] ** 2
        zeta_steps[i] = 0.99 / (weights[i] * stiffness)
    return zeta_steps, pass_steps / touches


@compiled
def _proximal_step(point: float, step: float, q: float) -> float:
    """Find the z with z + step * sign(z) |z|^(q - 1) = point, the proximal step on |z|^q / q."""
    size = abs(point)
    if q == 2.0 or size == 0.0:
        return point / (1 + step)
    if q == 3.0:
        return 2 * point / (1 + np.sqrt(1 + 4 * step * size))
    # As a * u + b * u^power = size with power > 1, Newton's method descends to the root.
    a, b, power = (1.0, step, q - 1) if q > 2 else (step, 1.0, 1 / (q - 1))
    u = min(size / a, (size / b) ** (1 / power))
    for _ in range(50):
        slope = b * u ** (power - 1)
        change = (u * (a + slope) - size) / (a + power * slope)
        u -= change
        if change <= 1e-9 * u:
            break
    return np.copysign(u if q > 2 else u**power, point)
