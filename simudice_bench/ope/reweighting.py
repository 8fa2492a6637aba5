"""CoinDICE (Dai et al., 2020): the least and the greatest estimate over reweightings of the data.

The weights stay in the chi-square ball, sum of (w - 1)^2 <= z^2, of dice_rl's `chi2` setting. Each
step has a weight, and so has each episode's start. Steps of one kind always weigh the same, as do
starts in one state, so there is one weight for each of those.
"""

from dataclasses import replace

import numpy as np

from simudice_bench.ope.flow import Flow
from simudice_bench.ope.tally import Tally

MAX_ROUNDS = 30
MIN_GAIN = 0.01  # a round's gain, as a share of the gain so far
MIN_MOVE = 1e-10  # weights that move less are those that were just tried
MIN_WEIGHT = 1e-6  # so that no pair loses all of its outcomes


def reweighted_returns(tally: Tally, flow: Flow, z: float) -> np.ndarray:
    """Find the (2,) lowest and highest return of `flow`, whose model has the tally's outcomes."""
    return np.array([_frank_wolfe(tally, flow, z, sign) for sign in (-1, 1)])


def _frank_wolfe(tally: Tally, flow: Flow, radius: float, sign: int) -> float:
    """Move to the point of the ball that the slope favours, for as long as that gains."""
    starts = np.bincount(tally.data.initial_states, minlength=tally.model.n_states)
    counts = np.append(tally.step_kinds[2], starts)
    weights, centre = np.ones(len(counts)), flow.expected_return
    gain, stride, goal = 0.0, 1.0, None
    for _ in range(MAX_ROUNDS):
        if goal is None:
            goal = _furthest(sign * _slopes(tally, flow, weights * counts), counts, radius)
        if abs(goal - weights).max() <= MIN_MOVE:
            break
        tried = weights + stride * (goal - weights)
        moved = _reweighted(tally, flow, tried * counts)
        change = sign * (moved.expected_return - centre) - gain
        if change > 0:
            flow, weights, gain, goal = moved, tried, gain + change, None
        else:
            stride /= 2
        if abs(change) <= MIN_GAIN * gain + 1e-12 * abs(centre):
            break
    return centre + sign * gain


def _furthest(slopes: np.ndarray, counts: np.ndarray, radius: float) -> np.ndarray:
    """Find the positive weights, each taken `counts` times, that lie furthest along `slopes`."""
    changes = slopes * (counts > 0) / (np.sqrt(counts @ slopes**2) or 1.0) * radius
    while (spent := changes < MIN_WEIGHT - 1).any():
        changes[spent] = MIN_WEIGHT - 1
        free = changes > MIN_WEIGHT - 1
        left, used = radius**2 - counts[~free].sum(), counts[free] @ changes[free] ** 2
        changes[free] *= np.sqrt(max(left, 0) / (used or 1.0))
    return 1 + changes


def _slopes(tally: Tally, flow: Flow, masses: np.ndarray) -> np.ndarray:
    """Differentiate by the weight of one step of each kind, then of one start in each state."""
    model, (outcomes, rewards, _) = flow.model, tally.step_kinds
    pairs, steps, starts = model.pairs[outcomes], masses[: len(outcomes)], masses[len(outcomes) :]
    own = flow.slopes - model.expectation(flow.slopes).ravel()[model.pairs]
    noise = flow.occupancy.ravel()[pairs] * (rewards - model.rewards[outcomes])
    by_step = (own[outcomes] + noise) / np.bincount(pairs, steps)[pairs]
    return np.append(by_step, (flow.values[0] - model.start @ flow.values[0]) / starts.sum())


def _reweighted(tally: Tally, flow: Flow, masses: np.ndarray) -> Flow:
    model, (outcomes, rewards, _) = flow.model, tally.step_kinds
    steps, starts = masses[: len(outcomes)], masses[len(outcomes) :]
    hits = np.bincount(outcomes, steps)
    model = replace(
        model,
        start=starts / starts.sum(),
        probabilities=hits / np.bincount(model.pairs, hits)[model.pairs],
        rewards=np.bincount(outcomes, steps * rewards) / hits,
    )
    return replace(flow, model=model)
