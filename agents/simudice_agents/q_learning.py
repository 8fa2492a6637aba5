"""Offline Q-learning: one shuffled pass over the data.

Source: Brița (2024), SimuDICE thesis, Eq. 12:
    Q(s, a) += alpha * (r + gamma * max Q(s', .) - Q(s, a))
The thesis calls this "implicit Q-learning"; it is not the IQL of Kostrikov et al.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import simudice_bench as sb
from simudice_agents.planning import UNTUNED, check_learning, replayed
from simudice_agents.visited import Visited


@dataclass(frozen=True)
class QLearning:
    """One shuffled pass of Q-learning over the data (Brița, 2024)."""

    alpha: float = 0.1
    gamma: float = 0.99

    tuning: ClassVar = UNTUNED

    def __post_init__(self) -> None:
        check_learning(self.alpha, self.gamma)

    def fit(self, data: sb.Dataset, rng: np.random.Generator) -> np.ndarray:
        visited = Visited(data)
        q = replayed(visited.data, self.alpha, self.gamma, rng)
        return visited.policy(sb.greedy_policy(q.values), unseen=None)
