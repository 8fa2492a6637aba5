"""A task's real observations in the Minari store, in place of the numbers that stand for them."""

from collections.abc import Callable

import gymnasium as gym
import numpy as np

from simudice_bench.mdp.task import Task


def real_observations(task: Task | None) -> np.ndarray | None:
    """(S, ...) distinct observations, or None where the states are stored as numbers."""
    return None if task is None else task.features


def observation_box(features: np.ndarray) -> gym.spaces.Box:
    """Bytes get their whole range, as in MiniGrid's own space."""
    low, high = (0, 255) if features.dtype == np.uint8 else (features.min(), features.max())
    return gym.spaces.Box(low, high, features.shape[1:], features.dtype.type)


def numbering(features: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Gives the row of `features` that holds each of (T, ...) observations, or -1."""
    numbers = {row.tobytes(): number for number, row in enumerate(features)}
    return lambda rows: np.array([numbers.get(row.tobytes(), -1) for row in rows])
