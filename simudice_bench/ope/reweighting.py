"""CoinDICE (Dai et al., 2020): the least and the greatest estimate over reweightings of the data.

The weights stay in the chi-square ball, sum of (w - 1)^2 <= z^2, of dice_rl's `chi2` setting. Each
step has a weight, and so has each episode's start.
"""

from dataclasses import replace

import numpy as np

from simudice_bench.ope.chain import Chain
from simudice_bench.ope.tally import Tally

MAX_ROUNDS = 30
SETTLED = 0.01  # a round's gain, as a share of the gain so far
LIGHTEST = 1e-6  # so that no pair loses all of its outcomes


def reweighted_returns(tally: Tally, chain: Chain, z: float) -> np.ndarray:
    """(2,) the lowest and the highest return of `chain`, whose model has the tally's outcomes."""
    return np.array([_climb(tally, chain, z, sign) for sign in (-1, 1)])


def _climb(tally: Tally, chain: Chain, radius: float, sign: int) -> float:
    """Frank-Wolfe: move to the point of the ball that the slope favours, while that gains."""
    weights = np.ones(len(tally.data) + tally.data.n_episodes)
    centre = chain.expected_return
    gain, stride, goal = 0.0, 1.0, None
    for _ in range(MAX_ROUNDS):
        if goal is None:
            goal = _furthest(sign * _slopes(tally, chain, weights), radius)
        tried = weights + stride * (goal - weights)
        moved = _reweighted(tally, chain, tried)
        change = sign * (moved.expected_return - centre) - gain
        if change > 0:
            chain, weights, gain, goal = moved, tried, gain + change, None
        else:
            stride /= 2
        if abs(change) <= SETTLED * gain + 1e-12 * abs(centre):
            break
    return centre + sign * gain


def _furthest(slopes: np.ndarray, radius: float) -> np.ndarray:
    """The positive weights in the ball that lie furthest along `slopes`."""
    changes = slopes / (np.sqrt(slopes @ slopes) or 1.0) * radius
    while (spent := changes < LIGHTEST - 1).any():
        changes[spent] = LIGHTEST - 1
        free = changes > LIGHTEST - 1
        left, used = radius**2 - (~free).sum(), changes[free] @ changes[free]
        changes[free] *= np.sqrt(max(left, 0) / (used or 1.0))
    return 1 + changes


def _slopes(tally: Tally, chain: Chain, weights: np.ndarray) -> np.ndarray:
    model, data, pairs = chain.model, tally.data, tally.pairs
    steps, starts = np.split(weights, [len(data)])
    own = chain.slopes - model.expectation(chain.slopes).ravel()[model.pairs]
    noise = chain.occupancy.ravel()[pairs] * (data.rewards - model.rewards[tally.outcomes])
    by_step = (own[tally.outcomes] + noise) / np.bincount(pairs, steps)[pairs]
    values = chain.values[0]
    return np.append(by_step, (values[data.initial_states] - model.start @ values) / starts.sum())


def _reweighted(tally: Tally, chain: Chain, weights: np.ndarray) -> Chain:
    model, data = chain.model, tally.data
    steps, starts = np.split(weights, [len(data)])
    hits = np.bincount(tally.outcomes, steps)
    model = replace(
        model,
        start=np.bincount(data.initial_states, starts, model.n_states) / starts.sum(),
        probabilities=hits / np.bincount(model.pairs, hits)[model.pairs],
        rewards=np.bincount(tally.outcomes, steps * data.rewards) / hits,
    )
    return replace(chain, model=model)
