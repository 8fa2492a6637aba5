"""The exact score of a policy."""

from dataclasses import dataclass

import numpy as np

from simudice_bench.mdp.dynamic_programming import policy_metrics
from simudice_bench.mdp.task import Task


@dataclass(frozen=True)
class Evaluation:
    expected_return: float  # undiscounted, over the horizon
    success_rate: float  # NaN where the environment defines no success
    per_step_reward: float  # E[return / length]
    score: float  # 0 at the floor, 100 at the optimum
    horizon: int


def evaluate_checked(probabilities: np.ndarray, task: Task) -> Evaluation:
    """Score a policy that has passed `as_policy`."""
    policy = task.hidden(probabilities)
    total, success, per_step = policy_metrics(task.table, policy, task.horizon, task.goals)
    return Evaluation(total, success, per_step, task.score(total), task.horizon)
