"""Guesses at a surprise: a step whose outcome the data has not seen from that state."""

from dataclasses import dataclass

import numpy as np

import simudice_bench as sb
from simudice_agents.empirical import reward_scale

LOST = 0.15  # the chance that a surprise ends far from anything known, and not where it began
HOPE = 0.01  # of the largest reward: being lost beats a loop that is known to lead nowhere
RARE = 0.5  # an action is rare if tried in under this share of the states that the commonest is


@dataclass(frozen=True)
class Surprise:
    rewards: np.ndarray  # (A,)
    reward_variances: np.ndarray  # (A,)
    lost_value: float


def guess_surprise(data: sb.Dataset, model: sb.EmpiricalModel, gamma: float) -> Surprise:
    """An action pays what it paid in other states, and a lost agent earns no more than is typical.

    Rewards above the median are left out: the behaviour sought those, so they overstate what the
    action pays elsewhere. Where steps cost, a rare action is suspected of costing the most.
    """
    typical, scale = float(np.median(data.rewards)), reward_scale(data)
    worst = -scale if data.rewards.min() < 0 else 0.0
    ordinary = model.rewards <= typical
    pairs = model.expectation(ordinary).sum(axis=0)
    totals = model.expectation(ordinary * model.rewards).sum(axis=0)
    suspicion = np.maximum(0, RARE - pairs / (pairs.max() + 1))
    return Surprise(
        rewards=(totals + suspicion * worst) / (pairs + suspicion),
        reward_variances=((typical - worst) / (pairs + 1)) ** 2,
        lost_value=min(0.0, typical) / (1 - gamma) + HOPE * scale,
    )
