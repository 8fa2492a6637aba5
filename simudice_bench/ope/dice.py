"""The DICE family with state-action ratios, which needs no behaviour policy.

dice_rl (Yang et al., 2020) writes the family as one saddle problem: min over nu and lambda, max
over zeta, of

    (1 - gamma) E[nu(s0, a0)] + lambda + E_D[zeta (r + gamma nu' - nu - lambda)]
        + E_D[nu^2] / 2 - E_D[zeta^2] / 2

DualDICE drops r, lambda and nu's penalty. BestDICE drops that penalty and keeps zeta >= 0. GenDICE
keeps zeta >= 0 and drops r and zeta's penalty. Here nu is a table that is 0 on unseen pairs.

Minimising over nu makes zeta conserve the policy's flow, which fixes zeta: r and zeta's penalty
only shift nu. So the three agree wherever the data covers the policy. Where it does not, the flow
loses mass that lambda demands back, and the norm that penalises nu decides where the mass returns.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from simudice_bench.data.dataset import Dataset
from simudice_bench.errors import check_integer, check_number
from simudice_bench.ope.answers import answer, normalised
from simudice_bench.ope.minimax import PASSES, TOLERANCE, solve_minimax
from simudice_bench.ope.problem import NEGLIGIBLE_MASS, Problem
from simudice_bench.ope.result import Estimate
from simudice_bench.seeding import stream

LEAST_COVERED = 1e-6


def dualdice(
    data: Dataset, policy: Any, gamma: float = 0.99, horizon: int | None = None
) -> Estimate:
    """DualDICE (Nachum, Chow, Dai and Li, 2019), solved exactly and self-normalised.

    This is Eq. 10 and 11 of the SimuDICE thesis. The ratios are the policy's occupancy in the
    empirical model over the data's frequencies.
    """
    return _solve(Problem(dualdice, data, policy, gamma, horizon), None)


def gendice(
    data: Dataset, policy: Any, gamma: float = 0.99, horizon: int | None = None
) -> Estimate:
    """GenDICE (Zhang, Dai, Li and Schuurmans, 2020), solved exactly."""
    problem = Problem(gendice, data, policy, gamma, horizon)
    return _solve(problem, problem.model.counts)


def bestdice(
    data: Dataset, policy: Any, gamma: float = 0.99, horizon: int | None = None
) -> Estimate:
    """BestDICE (Yang, Nachum, Dai, Li and Schuurmans, 2020), solved exactly.

    With uncovered mass it has no saddle point, so this is the limit of a vanishing ridge on nu.
    """
    problem = Problem(bestdice, data, policy, gamma, horizon)
    return _solve(problem, problem.model.seen)


def coindice(
    data: Dataset, policy: Any, gamma: float = 0.99, horizon: int | None = None
) -> Estimate:
    """CoinDICE (Dai et al., 2020): BestDICE's value, with an interval from reweighting the data."""
    problem = Problem(coindice, data, policy, gamma, horizon)
    return _solve(problem, problem.model.seen, _method="coindice")


def _solve(problem: Problem, norm: np.ndarray | None, **interval: Any) -> Estimate:
    """`norm` is the (V, A) weight of each pair in nu's penalty; None if there is no lambda."""
    occupancy, raw = problem.occupancy, problem.raw_value
    if norm is None or problem.uncovered <= NEGLIGIBLE_MASS:
        value = normalised(raw, 1 - problem.uncovered)
    else:
        occupancy = occupancy + problem.uncovered * _restored(problem, norm)
        value = float(np.vdot(occupancy, problem.model.mean_rewards))
    return answer(problem, value, problem.tally.ratios_to_data(occupancy), raw=raw, **interval)


def covered_masses(problem: Problem) -> Iterator[np.ndarray]:
    """For each layer, (V, A) the mass to come from each seen pair before any unseen one."""
    chain, remaining = problem.chain, problem.discounting.remaining
    lost = chain.values_of(problem.leaving * remaining[:-1, None])
    for layer in range(problem.discounting.layers):
        yield (remaining[layer] - chain.onward(lost[layer + 1])) * problem.model.seen


def _restored(problem: Problem, norm: np.ndarray) -> np.ndarray:
    """(V, A) the occupancy that adds a mass of 1 with the least violation of the flow.

    It starts at each pair in proportion to `norm` times the covered mass to come from there, which
    is never negative, so zeta >= 0 holds by itself.
    """
    chain, model, discounting = problem.chain, problem.model, problem.discounting
    seen, layers = model.seen, discounting.layers
    arrivals, starts, mass = np.zeros((layers + 1, model.n_states)), np.zeros(seen.shape), 0.0
    for layer, covered in enumerate(covered_masses(problem)):
        fresh = norm * covered
        starts, mass = starts + fresh, mass + np.vdot(fresh, covered)
        arrivals[layer + 1] = chain.arrivals(fresh)
    return (starts + chain.by_pair(chain.visits_from(arrivals)).clip(min=0) * seen) / mass


def dualdice_minimax(
    data: Dataset,
    policy: Any,
    gamma: float = 0.99,
    horizon: int | None = None,
    *,
    p: float = 2.0,
    passes: int = PASSES,
    tolerance: float = TOLERANCE,
    seed: int = 0,
) -> Estimate:
    """DualDICE (Nachum, Chow, Dai and Li, 2019), by stochastic minimax for f(x) = |x|^p / p.

    With the same seed, fewer `passes` give an earlier point of the same run.
    """
    options: dict[str, Any] = {"p": p, "passes": passes, "tolerance": tolerance}
    problem = Problem(dualdice_minimax, data, policy, gamma, horizon, seed=seed, **options)
    rng = stream("minimax", check_integer("seed", seed))
    # Normalising magnifies any error by as much as it does the value.
    tolerance = check_number("tolerance", tolerance, 0) * max(1 - problem.uncovered, LEAST_COVERED)
    ratios, error_bound = _minimax_ratios(problem, rng, tolerance, p=p, passes=passes)
    caveats = []
    if error_bound > tolerance:
        caveats.append(
            f"Not converged in {passes:,} passes: the ratios' mean absolute error is at most "
            f"{error_bound:.2g}. Raise passes, or use dualdice."
        )
    raw = float(np.vdot(ratios * problem.model.counts, problem.model.mean_rewards)) / len(data)
    value = normalised(raw, 1 - problem.uncovered)
    return answer(problem, value, ratios, raw=raw, caveats=caveats)


def _minimax_ratios(
    problem: Problem, rng: np.random.Generator, tolerance: float, **options: Any
) -> tuple[np.ndarray, float]:
    """(V, A) ratios and a bound on their mean error.

    With a horizon, the flow runs only forward, so each step has its own saddle problem, whose
    start is where the step before leads.
    """
    model, discounting = problem.model, problem.discounting
    frequencies = model.counts / len(problem.data)
    solve = partial(solve_minimax, frequencies=frequencies, rng=rng, sweeps=True, **options)
    if problem.horizon is None:
        saddle = solve(
            model=model, policy=problem.policy[0], gamma=problem.gamma, tolerance=tolerance
        )
        return saddle.ratios, saddle.error_bound
    reach = discounting.remaining[:-1] / discounting.total  # of an error at each step
    tolerance = tolerance / reach.sum()
    ratios, error_bound, start = np.zeros(frequencies.shape), 0.0, model.start
    for step in range(problem.horizon):
        policy = problem.policy[min(step, len(problem.policy) - 1)]
        here = replace(model, start=start)
        saddle = solve(model=here, policy=policy, gamma=0.0, tolerance=tolerance)
        ratios, error_bound = ratios + saddle.ratios, error_bound + reach[step] * saddle.error_bound
        start = problem.chain.arrivals(saddle.ratios * frequencies)
    return ratios / discounting.total, error_bound
