"""How far a return can move among the models that the data leaves open.

Each pair's outcomes, and the start states, have a posterior around their frequencies. The return
is close to linear in them, so its spread has a closed form and needs no draws. The constants were
chosen on the `tuning` suite; benchmarks/quality/ope_intervals.py measures the result.
"""

import math
from dataclasses import dataclass, fields

import numpy as np

from simudice_bench.ope.completion import completed_flow, possible_returns
from simudice_bench.ope.flow import Flow
from simudice_bench.ope.problem import Problem, shared
from simudice_bench.ope.tally import Tally

POOLED_STEPS = 1.0  # steps' worth of the other pairs' variance that each pair's is mixed with
# For the fall and for the rise. A stand-in is an action that the behaviour chose, so it flatters
# an unseen one far more often than it wrongs it.
MIN_SHARES = np.array([0.15, 0.05])
# How late a growing unknown share brings in the whole range of the rewards.
SHARPNESS = np.array([6, 20])
TUNED_Z = 1.96


@dataclass(frozen=True, eq=False)
class Sensitivity:
    """A return in the completed model, and its derivatives."""

    expected_return: float
    starts: np.ndarray  # (V,) by the chance of each start state
    visits: np.ndarray  # (V * A,) by each pair's mean reward
    outcomes: np.ndarray  # (outcomes,) by the chance of each outcome
    extremes: np.ndarray  # (2, V * A) by the chance of the worst outcome anywhere, and the best
    start_extremes: np.ndarray  # (2,) by the chance of the worst start state, and the best
    gaps: np.ndarray  # (2,) the fall if the uncovered mass earns the least; the rise, if the most
    likely_gaps: np.ndarray  # (2,) as much of these as a 95% interval allows for

    def __sub__(self, other: "Sensitivity") -> "Sensitivity":
        parts = {f.name: getattr(self, f.name) - getattr(other, f.name) for f in fields(self)}
        for name in "gaps", "likely_gaps":
            parts[name] = getattr(self, name) + getattr(other, name)[::-1]
        return Sensitivity(**parts)


@shared
def sensitivity_of(problem: Problem) -> Sensitivity:
    flow, model = completed_flow(problem), problem.model
    centre = flow.expected_return
    values = flow.values[:, model.seen.any(axis=1)]
    ends = np.array([values.min(axis=1), values.max(axis=1)])
    raw, departures = problem.flow.expected_return, problem.departures.sum(axis=1)
    gaps = ((raw + possible_returns(problem) @ departures - centre) * [-1, 1]).clip(min=0)
    to_worst_state = centre - raw - ends[0, :-1] @ departures
    return Sensitivity(
        expected_return=centre,
        starts=flow.values[0],
        visits=flow.occupancy.ravel(),
        outcomes=flow.slopes,
        extremes=_extremes(problem, flow, ends[:, 1:]),
        start_extremes=ends[:, 0],
        gaps=gaps,
        likely_gaps=_likely_gaps(problem, gaps, to_worst_state),
    )


def _extremes(problem: Problem, flow: Flow, values: np.ndarray) -> np.ndarray:
    going, ending = problem.tally.possible_rewards
    worst, best = targets = going[:, None] + problem.gamma * values
    if problem.model.terminated.all():
        targets[:] = ending[:, None]
    elif problem.model.terminated.any() or problem.tally.reward_range == (0, 0):
        targets = np.array([np.minimum(worst, ending[0]), np.maximum(best, ending[1])])
    return np.array([flow.by_pair(flow.visits * each[:, None]).ravel() for each in targets])


def _likely_gaps(problem: Problem, gaps: np.ndarray, to_worst_state: float) -> np.ndarray:
    departures, counts = problem.departures.sum(axis=0), problem.model.counts
    if not departures.any() or problem.tally.reward_range == (0, 0):
        return gaps  # any reward lies in what was not seen
    # Where chance alone hid pairs, the policy also meets pairs that were seen just once.
    unseen, once = departures.sum(), problem.flow.occupancy.clip(min=0)[counts == 1].sum()
    unknown_share = max(problem.uncovered, unseen / (unseen + once))
    # An action never tried, where all the others were tried often, was probably avoided.
    rarest = np.where(counts, counts, np.inf).min(axis=1)
    avoided = np.average(np.where(rarest < np.inf, 1 - 1 / rarest, 0), weights=departures)
    least = min(1, MIN_SHARES[0] + avoided) * to_worst_state, MIN_SHARES[1] * gaps[1]
    return np.maximum(unknown_share**SHARPNESS * gaps, least)


def deviation(tally: Tally, sensitivity: Sensitivity) -> float:
    """Find the return's standard deviation, over the frequencies of what has been seen."""
    model, seen = tally.model, np.flatnonzero(tally.model.counts)
    means = model.expectation(sensitivity.outcomes).ravel()
    between = model.expectation((sensitivity.outcomes - means[model.pairs]) ** 2).ravel()[seen]
    counts, squares = model.counts.ravel()[seen], sensitivity.visits[seen] ** 2
    spreads = counts * between + squares * tally.reward_squares[seen]
    # A pair seen once shows no variance of its own. The pairs that matter most lend it theirs.
    evidence = (squares * (counts - 1) / counts**2).sum()
    pooled = (spreads / counts**2).sum() / evidence if evidence else 0.0
    variances = (spreads + POOLED_STEPS * pooled * squares) / (counts - 1 + POOLED_STEPS)
    starts = model.start @ (sensitivity.starts - model.start @ sensitivity.starts) ** 2
    return math.sqrt((variances / counts).sum() + starts / max(tally.data.n_episodes - 1, 1))


def unseen_outcomes(tally: Tally, sensitivity: Sensitivity, level: float) -> np.ndarray:
    """Find the (2,) fall and rise if the pair that matters most hides the worst or best outcome.

    An outcome with a chance of 3 / n goes unseen in n tries one time in twenty.
    """
    model, seen = tally.model, np.flatnonzero(tally.model.counts)
    changes = (sensitivity.extremes - model.expectation(sensitivity.outcomes).ravel())[:, seen]
    hidden = -math.log1p(-level)  # the 3, at this level
    starts = (sensitivity.start_extremes - model.start @ sensitivity.starts) / (
        tally.data.n_episodes + hidden
    )
    every = hidden * np.append(changes / (model.counts.ravel()[seen] + hidden), starts)
    return np.array([-every.min(), every.max()]).clip(min=0)


def unseen_pairs(sensitivity: Sensitivity, z: float) -> np.ndarray:
    """Find the (2,) fall and rise if the unseen pairs are not like their stand-ins."""
    return np.minimum(sensitivity.likely_gaps * max(1, z / TUNED_Z), sensitivity.gaps)
