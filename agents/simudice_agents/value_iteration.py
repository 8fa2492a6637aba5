"""Certainty equivalence: plan as if the empirical model were the true one.

Source: Bellman (1957); Sutton and Barto (2018) for certainty equivalence.
    Q(s, a) = r(s, a) + gamma * sum_s' P(s' | s, a) max_a' Q(s', a')
The model says nothing of unseen pairs, so the maximum and the policy range over seen ones only. A
state with none is worth `dead_end_value`, and its policy is uniform.
"""

from dataclasses import dataclass

import numpy as np

import simudice_bench as sb
from simudice_agents.empirical import check_gamma, dead_end_value, solve


@dataclass(frozen=True)
class ValueIteration:
    """The optimal policy of the empirical model, over seen pairs."""

    gamma: float = 0.995

    def __post_init__(self) -> None:
        check_gamma(self.gamma)

    def fit(self, data: sb.Dataset, rng: np.random.Generator) -> np.ndarray:
        model = sb.empirical_model(data)
        q = solve(model, model.mean_rewards, self.gamma, dead_end_value(data, self.gamma))
        return sb.greedy_policy(q)
