"""SPIBB: improve on the behaviour only where the data is plentiful.

Source: Laroche, Trichelair and Tachet des Combes (2019), "Safe Policy Improvement with Baseline
Bootstrapping", the Pi_b variant. The policy is the best in the empirical model that has
    pi(a | s) = behaviour(a | s)  wherever N(s, a) < threshold
so each state's remaining probability goes to its best well-counted action.

Deviations:
- The behaviour is not given, so it is estimated as N(s, a) / N(s), uniform in unseen states.
- Value iteration under the constraint replaces policy iteration. Their fixed point is the same.
- A state without data is worth `dead_end_value`.
"""

from dataclasses import dataclass

import numpy as np

import simudice_bench as sb
from simudice_agents.empirical import check_gamma, dead_end_value, normalised, solve


@dataclass(frozen=True)
class SPIBB:
    """Keep the behaviour on rarely seen pairs and plan over the rest."""

    gamma: float = 0.99
    threshold: int = 2

    def __post_init__(self) -> None:
        check_gamma(self.gamma)
        sb.check_integer("threshold", self.threshold, 1)

    def fit(self, data: sb.Dataset, rng: np.random.Generator) -> np.ndarray:
        model = sb.empirical_model(data)
        behavior, trusted = normalised(model.counts), model.counts >= self.threshold
        pinned = behavior * ~trusted
        dead_end = dead_end_value(data, self.gamma)
        q = solve(model, model.mean_rewards, self.gamma, dead_end, pinned=pinned)
        free = (behavior * trusted).sum(axis=1, keepdims=True)
        return pinned + free * sb.greedy_policy(np.where(trusted, q, -np.inf))
