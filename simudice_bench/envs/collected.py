"""Sample a behaviour's episodes from a task's table, as the drawn suites do."""

from typing import NamedTuple

import numpy as np

from simudice_bench.mdp.dynamic_programming import policy_metrics
from simudice_bench.mdp.sampling import Steps, sample_episodes
from simudice_bench.mdp.task import Task


class Collected(NamedTuple):
    task: Task
    steps: Steps
    expected_return: float  # of the behaviour
    behavior: np.ndarray | None = None  # (S, A), where one table chose every action
    reset_seeds: np.ndarray | None = None  # (episodes,), where a real environment can replay them
    features: np.ndarray | None = None  # (S, ...)


def follow(task: Task, policy: np.ndarray, episodes: int, rng: np.random.Generator) -> Collected:
    """Collect episodes of one fixed (S, A) policy."""
    steps = sample_episodes(task.table, policy, task.horizon, episodes, rng)
    return Collected(task, steps, exact_return(task, policy), policy)


def exact_return(task: Task, policy: np.ndarray) -> float:
    """Return what a policy over the table's own states earns on average."""
    return policy_metrics(task.table, policy, task.horizon)[0]
