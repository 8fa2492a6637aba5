"""The exact answers that estimates are scored against."""

from typing import Any

import gymnasium as gym
import numpy as np

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.model import empirical_model
from simudice_bench.data.scoring import dataset_task
from simudice_bench.envs.tasks import make_task
from simudice_bench.mdp.occupancy import occupancy
from simudice_bench.mdp.policy import as_policy
from simudice_bench.mdp.table import Table
from simudice_bench.mdp.task import Task
from simudice_bench.ope.problem import check_dataset, ratios_to_data


def true_value(policy: Any, env: str | gym.Env | Task, gamma: float = 0.99) -> float:
    """(1 - gamma) E[sum gamma^t r] with no time limit, and nothing after termination."""
    table = make_task(env).table
    return float((_occupancy(table, policy, gamma) * table.mean_rewards).sum())


def true_ratios(
    data: Dataset, policy: Any, gamma: float = 0.99, env: str | gym.Env | None = None
) -> np.ndarray:
    """(S, A) the policy's true occupancy over the data's frequencies; 0 on unseen pairs."""
    table = dataset_task(check_dataset(data), env).table
    return ratios_to_data(_occupancy(table, policy, gamma), empirical_model(data))


def _occupancy(table: Table, policy: Any, gamma: float) -> np.ndarray:
    return occupancy(table, as_policy(policy, table.n_states, table.n_actions), gamma)
