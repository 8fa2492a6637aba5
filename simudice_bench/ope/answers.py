"""From an estimator's number, or its weights on the steps, to an `Estimate` with diagnostics."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from simudice_bench.errors import BenchError
from simudice_bench.ope.problem import NEGLIGIBLE_MASS, Problem
from simudice_bench.ope.result import NO_REWARDS, Estimate

MASS_TOLERANCE = 0.02  # weights that gain or lose more of the policy's mass earn a caveat


def answer(
    problem: Problem,
    value: float,
    ratios: np.ndarray | None = None,
    *,
    raw: float | None = None,
    sample_size: float | None = None,
    caveats: Iterable[str] = (),
    **interval: Any,
) -> Estimate:
    """Add the diagnostics. Without (V, A) `ratios`, the sample size is of the empirical model's.

    `raw` is the value with nothing counted for the uncovered mass, where that is another number.
    """
    if not math.isfinite(value):
        raise BenchError(
            f"The estimate is {value}: the weights or rewards overflow. "
            "Use a lower gamma or another estimator, such as model_based."
        )
    if sample_size is None:
        weights = problem.tally.ratios_to_data(problem.occupancy) if ratios is None else ratios
        sample_size = effective_sample_size(weights, problem.model.counts)
    (lowest, highest), uncovered = problem.tally.reward_range, problem.uncovered
    raw = float(value if raw is None else raw)
    low = raw + uncovered * min(0.0, lowest)
    high = raw + uncovered * max(0.0, highest)
    notes = list(caveats)
    if uncovered > NEGLIGIBLE_MASS:
        unknown = (
            f"Not identified: {100 * uncovered:.3g}% of the policy's discounted mass is on or "
            "beyond pairs that the data lacks."
        )
        notes.insert(0, unknown)
    if isinstance(problem.options.get("behavior"), str):
        notes.append("The behaviour's probabilities were estimated from the data's counts.")
    if lowest == highest == 0:
        notes.append(NO_REWARDS)
    diagnostics = uncovered, (low, high), sample_size, tuple(notes)
    return Estimate(float(value), *diagnostics, _problem=problem, _ratios=ratios, **interval)


def weighted_answer(
    problem: Problem,
    weights: np.ndarray,
    *,
    mass: float | None = None,
    normalise: bool = False,
    caveats: Iterable[str] = (),
    **interval: Any,
) -> Estimate:
    """Estimate sum(weights * rewards), for (N,) weights on the logged steps.

    `mass` is their total with the steps after terminations, ideally 1. `normalise` divides by it.
    """
    data, notes, shape = problem.data, list(caveats), problem.model.counts.shape
    with np.errstate(over="ignore", invalid="ignore"):  # `answer` refuses the result
        raw = float(weights @ data.rewards)
        mass = float(weights @ step_masses(problem)) if mass is None else mass
        totals = np.bincount(problem.tally.pairs, weights, math.prod(shape)).reshape(shape)
        ratios, size = problem.tally.ratios_to_data(totals), effective_sample_size(weights)
    if not -problem.uncovered - MASS_TOLERANCE <= mass - 1 <= MASS_TOLERANCE:
        notes.append(
            f"The weights account for {100 * mass:.3g}% of the policy's discounted mass: too few "
            "episodes follow the policy, or they are cut off too early for this gamma and horizon."
        )
    value = normalised(raw, mass) if normalise else raw
    return answer(problem, value, ratios, raw=raw, sample_size=size, caveats=notes, **interval)


def normalised(raw: float, mass: float) -> float:
    """Divide `raw` by `mass`, or give 0 if there is no mass."""
    return 0.0 if abs(mass) <= NEGLIGIBLE_MASS else raw / mass


def step_masses(problem: Problem) -> np.ndarray:
    """Give each of the N steps a mass of 1, plus the discounted steps left if it terminates."""
    data, discounting = problem.data, problem.discounting
    masses, ends = np.ones(len(data)), np.flatnonzero(data.terminated)
    masses[ends] = discounting.remaining[discounting.layer(data.steps[ends])]
    return masses


def effective_sample_size(weights: np.ndarray, counts: np.ndarray | int = 1) -> float:
    """Compute Kish's (sum |w|)^2 / sum w^2, where `counts` steps carry each weight."""
    sizes = np.abs(weights)
    if not (largest := sizes.max()):
        return 0.0
    sizes /= largest  # so that no square overflows
    weighted = counts * sizes
    return float(weighted.sum() ** 2 / np.vdot(weighted, sizes))
