"""Estimating a policy's return on episodes that it was not fitted on."""

import numpy as np

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.model import EmpiricalModel, empirical_model
from simudice_bench.ope import Estimate, model_based


class Judge:
    """The model of some held-out episodes, smoothed where they are few.

    An action that was tried once, and by chance led back to its own state, would hold a policy
    there for ever. So each action gets up to one imagined try, which turns out as the state's
    logged steps do. It gets none where outcomes never vary.
    """

    def __init__(self, data: Dataset) -> None:
        model = empirical_model(data)
        counts, imagined = model.counts, _randomness(model)
        self._data = data
        self._doubted = model.seen * imagined / (np.maximum(counts, 1) + imagined)
        self._frequencies = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    def __call__(self, policy: np.ndarray) -> Estimate:
        moved = policy * self._doubted
        smoothed = policy - moved + moved.sum(axis=-1, keepdims=True) * self._frequencies
        return estimate(self._data, smoothed)


def estimate(data: Dataset, policy: np.ndarray) -> Estimate:
    """In the units of `evaluate`: undiscounted, over the horizon."""
    return model_based(data, policy, gamma=1, horizon=data.horizon)


def _randomness(model: EmpiricalModel) -> float:
    """The chance that two tries of the same action in the same state have different outcomes."""
    tries, hits = model.counts.ravel(), model.outcome_counts
    alike = np.bincount(model.pairs, hits * (hits - 1), len(tries))[tries > 1]
    repeated = tries[tries > 1]
    return 1 - float(np.mean(alike / (repeated * (repeated - 1)))) if len(repeated) else 1.0
