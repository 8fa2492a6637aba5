"""Behaviour cloning: copy the logged actions and ignore the rewards.

Source: Pomerleau (1988). In a table, maximum likelihood is counting:
    pi(a | s) = N(s, a) / N(s)
By default the policy takes the most frequent action instead, which strips the exploration from an
epsilon-greedy behaviour. Ties and unseen states are uniform.
"""

from dataclasses import dataclass

import numpy as np

import simudice_bench as sb
from simudice_agents.empirical import normalised


@dataclass(frozen=True)
class BehaviorCloning:
    """Copy each state's most frequent action."""

    stochastic: bool = False  # copy the frequencies themselves

    def __post_init__(self) -> None:
        sb.check_choice("stochastic", self.stochastic, (False, True))

    def fit(self, data: sb.Dataset, rng: np.random.Generator) -> np.ndarray:
        counts = sb.empirical_model(data).counts
        return normalised(counts) if self.stochastic else sb.greedy_policy(counts)
