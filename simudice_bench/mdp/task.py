"""An environment's table with a horizon: all that exact scoring needs."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simudice_bench.mdp.dynamic_programming import optimal_values, policy_metrics
from simudice_bench.mdp.policy import as_policy
from simudice_bench.mdp.scale import scale_return
from simudice_bench.mdp.table import Table


@dataclass(frozen=True, eq=False)
class Task:
    name: str
    table: Table
    horizon: int
    goals: np.ndarray | None

    @cached_property
    def optimum(self) -> float:
        """The best expected return over the horizon, time-dependent policies included."""
        best = optimal_values(self.table, self.horizon).max(axis=1)
        return float((self.table.start * best).sum())

    @cached_property
    def floor(self) -> float:
        """The best return that needs no data: of the uniform policy and each constant action."""
        shape = n_states, n_actions = self.table.n_states, self.table.n_actions
        best = policy_metrics(self.table, np.full(shape, 1 / n_actions), self.horizon)[0]
        for action in range(n_actions):
            constant = as_policy(np.full(n_states, action), *shape)
            best = max(best, policy_metrics(self.table, constant, self.horizon)[0])
        return best

    @property
    def has_scale(self) -> bool:
        """Whether the optimum is above the floor, as a score needs."""
        return not math.isclose(self.optimum, self.floor, rel_tol=1e-10)

    def score(self, expected_return: float) -> float:
        """0 at or below the floor and 100 at the optimum; NaN where the two are equal."""
        if not self.has_scale:
            return math.nan
        return scale_return(expected_return, self.floor, self.optimum)
