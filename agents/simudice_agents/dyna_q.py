"""Offline Dyna-Q: a pass of Q-learning, then planning in the data's empirical model.

Source: Sutton (1991), as adapted to fixed data in Brița (2024), SimuDICE thesis, Algorithm 1 and
section 4.2. Planning makes `planning_steps` draws for each logged step, from:
    "seen"    the pairs in the data, uniformly, as in Algorithm 1
    "all"     all S x A pairs, where an unseen one does nothing: the thesis's experimental baseline
    "counts"  the pairs in the data, by their frequency: Eq. 13 without its DICE term
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import simudice_bench as sb
from simudice_agents.planning import UNTUNED, check_learning, replayed
from simudice_agents.visited import Visited


@dataclass(frozen=True)
class DynaQ:
    """Q-learning, then planning in the empirical model (Sutton, 1991; Brița, 2024)."""

    alpha: float = 0.1
    gamma: float = 0.99
    planning_steps: int = 20
    sampling: str = "seen"

    tuning: ClassVar = UNTUNED

    def __post_init__(self) -> None:
        check_learning(self.alpha, self.gamma, self.planning_steps)
        sb.check_choice("sampling", self.sampling, ("seen", "all", "counts"))

    def fit(self, data: sb.Dataset, rng: np.random.Generator) -> np.ndarray:
        visited = Visited(data)
        model = visited.model
        q = replayed(visited.data, self.alpha, self.gamma, rng)
        updates = self.planning_steps * len(data)
        if self.sampling == "all":
            useful = np.count_nonzero(model.counts) / (data.n_states * data.n_actions)
            updates = rng.binomial(updates, useful)
        q.plan(model, model.counts if self.sampling == "counts" else model.seen, updates, rng)
        return visited.policy(sb.greedy_policy(q.values), unseen=None)
