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
from typing import Any

import numpy as np

from simudice_bench.data.dataset import Dataset
from simudice_bench.errors import check_integer, check_number
from simudice_bench.ope.answers import answer, normalised
from simudice_bench.ope.minimax import HIGHEST_P, LOWEST_P, PASSES, TOLERANCE, Descent, check_passes
from simudice_bench.ope.problem import NEGLIGIBLE_MASS, Problem, shared
from simudice_bench.ope.result import Estimate
from simudice_bench.seeding import stream

MIN_COVERED = 1e-6


def dualdice(
    data: Dataset, policy: Any, gamma: float = 0.99, horizon: int | None = None
) -> Estimate:
    """DualDICE (Nachum, Chow, Dai and Li, 2019), solved exactly and self-normalised.

    This is Eq. 10 and 11 of the SimuDICE thesis. The ratios are the policy's occupancy in the
    empirical model over the data's frequencies.
    """
    return _solve(Problem(dualdice, data, policy, gamma, horizon), restore=False)


def gendice(
    data: Dataset, policy: Any, gamma: float = 0.99, horizon: int | None = None
) -> Estimate:
    """GenDICE (Zhang, Dai, Li and Schuurmans, 2020), solved exactly."""
    return _solve(Problem(gendice, data, policy, gamma, horizon), by_frequency=True)


def bestdice(
    data: Dataset, policy: Any, gamma: float = 0.99, horizon: int | None = None
) -> Estimate:
    """BestDICE (Yang, Nachum, Dai, Li and Schuurmans, 2020), solved exactly.

    With uncovered mass it has no saddle point, so this is the limit of a vanishing ridge on nu.
    """
    return _solve(Problem(bestdice, data, policy, gamma, horizon))


def coindice(
    data: Dataset, policy: Any, gamma: float = 0.99, horizon: int | None = None
) -> Estimate:
    """CoinDICE (Dai et al., 2020): BestDICE's value, with an interval from reweighting the data."""
    return _solve(Problem(coindice, data, policy, gamma, horizon), _method="coindice")


def _solve(
    problem: Problem, restore: bool = True, by_frequency: bool = False, **interval: Any
) -> Estimate:
    """Solve exactly. With `restore`, lambda puts lost mass back, evenly or `by_frequency`."""
    occupancy, raw = problem.occupancy, problem.raw_value
    if not restore or problem.uncovered <= NEGLIGIBLE_MASS:
        value = normalised(raw, 1 - problem.uncovered)
    else:
        occupancy = occupancy + problem.uncovered * _restored(problem, by_frequency)
        value = float(np.vdot(occupancy, problem.model.mean_rewards))
    return answer(problem, value, problem.tally.ratios_to_data(occupancy), raw=raw, **interval)


def covered_masses(problem: Problem) -> Iterator[np.ndarray]:
    """Yield each layer's (V, A) mass to come from each seen pair before any unseen one."""
    flow, remaining = problem.flow, problem.discounting.remaining
    lost = _lost_masses(problem)
    for layer in range(problem.discounting.layers):
        yield (remaining[layer] - flow.onward(lost[layer + 1])) * problem.model.seen


@shared
def _lost_masses(problem: Problem) -> np.ndarray:
    return problem.flow.values_of(problem.unseen_chances * problem.discounting.remaining[:-1, None])


@shared
def _restored(problem: Problem, by_frequency: bool) -> np.ndarray:
    """Find the (V, A) occupancy that adds a mass of 1 with the least violation of the flow.

    It starts at each pair in proportion to its weight in nu's penalty times the covered mass to
    come from there, which is never negative, so zeta >= 0 holds by itself.
    """
    flow, model, discounting = problem.flow, problem.model, problem.discounting
    seen, layers = model.seen, discounting.layers
    arrivals, starts, mass = np.zeros((layers + 1, model.n_states)), np.zeros(seen.shape), 0.0
    for layer, covered in enumerate(covered_masses(problem)):
        fresh = (model.counts if by_frequency else seen) * covered
        starts, mass = starts + fresh, mass + np.vdot(fresh, covered)
        arrivals[layer + 1] = flow.arrivals(fresh)
    return (starts + flow.by_pair(flow.visits_from(arrivals)).clip(min=0) * seen) / mass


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
    seed, p = check_integer("seed", seed), check_number("p", p, LOWEST_P, HIGHEST_P)
    # Normalising magnifies any error by as much as it does the value.
    tolerance = check_number("tolerance", tolerance, 0) * max(1 - problem.uncovered, MIN_COVERED)
    ratios, error_bound = _minimax_ratios(problem, seed, p, check_passes(passes), tolerance)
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
    problem: Problem, seed: int, p: float, passes: int, tolerance: float
) -> tuple[np.ndarray, float]:
    """Train the (V, A) ratios, and bound their mean error.

    With a horizon, the flow runs only forward, so each step has its own saddle problem, whose
    start is where the step before leads.
    """
    model, discounting = problem.model, problem.discounting
    frequencies, rng = model.counts / len(problem.data), stream("minimax", seed)
    if problem.horizon is None:
        # The last run is kept, so that a curve of error against passes takes one.
        settings = seed, p, tolerance
        earlier, descent = problem.shared_work.pop(Descent, (None, None))
        if earlier != settings or not descent.leads_to(passes):
            descent = Descent(model, frequencies, problem.policy[0], problem.gamma, rng, p, True)
        saddle = descent.run(passes, tolerance)
        problem.shared_work[Descent] = settings, descent
        return saddle.ratios, saddle.error_bound
    reach = discounting.remaining[:-1] / discounting.total  # of an error at each step
    tolerance = tolerance / reach.sum()
    ratios, error_bound, start = np.zeros(frequencies.shape), 0.0, model.start
    for step in range(problem.horizon):
        policy = problem.policy[min(step, len(problem.policy) - 1)]
        here = replace(model, start=start)
        saddle = Descent(here, frequencies, policy, 0.0, rng, p, True).run(passes, tolerance)
        ratios, error_bound = ratios + saddle.ratios, error_bound + reach[step] * saddle.error_bound
        start = problem.flow.arrivals(saddle.ratios * frequencies)
    return ratios / discounting.total, error_bound
