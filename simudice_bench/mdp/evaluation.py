"""The exact score of a policy."""

from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from simudice_bench.mdp.dynamic_programming import policy_metrics
from simudice_bench.mdp.policy import as_policy
from simudice_bench.mdp.task import Task, make_task


@dataclass(frozen=True)
class Evaluation:
    expected_return: float  # undiscounted, over the horizon
    success_rate: float  # NaN where the environment defines no success
    per_step_reward: float  # E[return / length]
    score: float  # 0 at the floor, 100 at the optimum
    horizon: int


def evaluate(policy: Any, env: str | gym.Env | Task, horizon: int | None = None) -> Evaluation:
    """Score a policy by dynamic programming on the environment's table, without sampling."""
    task = make_task(env, horizon)
    table = task.table
    return evaluate_checked(as_policy(policy, table.n_states, table.n_actions, task.horizon), task)


def evaluate_checked(probabilities: np.ndarray, task: Task) -> Evaluation:
    """For a policy that has passed `as_policy`."""
    total, success, per_step = policy_metrics(task.table, probabilities, task.horizon, task.goals)
    return Evaluation(total, success, per_step, task.score(total), task.horizon)
