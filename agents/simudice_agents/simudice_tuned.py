"""SimuDICE with the baselines' tuning budget, and their choice for states without data."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import simudice_bench as sb
from simudice_agents.empirical import TUNED
from simudice_agents.simudice import SimuDICE
from simudice_agents.visited import UNSEEN, Visited, check_unseen


@dataclass(frozen=True)
class TunedSimuDICE(SimuDICE):
    """SimuDICE (Brița, 2024), with its settings searched as the baselines' were."""

    alpha: float = 0.03
    planning_steps: int = 50
    scale_ratios: bool = True
    unseen: str = "uniform"

    tuning: ClassVar = TUNED
    # Each setting's first value is the thesis's.
    search_space: ClassVar = (
        {"alpha": (0.1, 0.03, 0.01, 0.003), "gamma": (0.99, 0.95, 0.9)},
        {"formula": (1, 3), "lam": (100.0, 1.0), "scale_ratios": (False, True)},
        {"planning_steps": (20, 5, 50)},
        {"unseen": UNSEEN},
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        check_unseen(self.unseen)

    def fit(self, data: sb.Dataset, rng: np.random.Generator) -> np.ndarray:
        visited = Visited(data)
        return visited.policy(sb.greedy_policy(self.q_values(visited, rng)), self.unseen)
