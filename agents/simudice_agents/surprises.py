"""Guesses at a step that the data does not hold: what it pays and where it ends."""

from dataclasses import dataclass

import numpy as np

import simudice_bench as sb
from simudice_agents.empirical import reward_scale

STAY_WEIGHT = 0.6  # against 1 for each way back
LOST = 0.15  # the chance that a surprise ends far from anything known
HOPE = 0.01  # of the largest reward: being lost beats a loop that is known to lead nowhere
RARE = 0.5  # an action is rare if tried in under this share of the states that the commonest is


@dataclass(frozen=True)
class Landings:
    """A surprise in `sources[i]` ends in `targets[i]` with `chances[i]`, unless it gets lost."""

    sources: np.ndarray
    targets: np.ndarray
    chances: np.ndarray
    lost_value: float

    def values(self, state_values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(S, 1) the mean and variance of the value that a surprise leads to."""
        ends = state_values[self.targets]
        mean = np.bincount(self.sources, self.chances * ends)
        variance = np.bincount(self.sources, self.chances * (ends - mean[self.sources]) ** 2)
        return ((1 - LOST) * mean + LOST * self.lost_value)[:, None], variance[:, None]


def guess_landings(data: sb.Dataset, model: sb.EmpiricalModel, gamma: float) -> Landings:
    """A surprise stays put, or goes back along a move that has been seen one way only."""
    n_states = model.n_states
    moves = ~model.terminated
    origins, ends = model.pairs[moves] // model.n_actions, model.next_states[moves]
    ways_back = np.setdiff1d(ends * n_states + origins, origins * n_states + ends)
    sources, targets = (np.append(np.arange(n_states), x) for x in np.divmod(ways_back, n_states))
    weights = np.where(sources == targets, STAY_WEIGHT, 1)
    wandering = min(0.0, float(np.median(data.rewards))) / (1 - gamma)
    chances = weights / np.bincount(sources, weights)[sources]
    return Landings(sources, targets, chances, wandering + HOPE * reward_scale(data))


def guess_rewards(data: sb.Dataset, model: sb.EmpiricalModel) -> tuple[np.ndarray, np.ndarray]:
    """(A,) the mean and variance of each action's reward where it has not been tried.

    Rewards above the median are left out: the behaviour sought those, so they overstate what the
    action pays elsewhere. Where steps cost, a rare action is suspected of costing the most.
    """
    typical = np.median(data.rewards)
    worst = -reward_scale(data) if data.rewards.min() < 0 else 0.0
    ordinary = model.rewards <= typical
    pairs = model.expectation(ordinary).sum(axis=0)
    totals = model.expectation(ordinary * model.rewards).sum(axis=0)
    suspicion = np.maximum(0, RARE - pairs / (pairs.max() + 1))
    mean = (totals + suspicion * worst) / (pairs + suspicion)
    return mean, ((typical - worst) / (pairs + 1)) ** 2
