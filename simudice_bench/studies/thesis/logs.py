"""The episodes that `collect_dataset` would log in the thesis's environments, in less time."""

from functools import lru_cache
from itertools import islice
from typing import Any

import gymnasium as gym
import numpy as np

from simudice_bench.data.behavior import train_behavior
from simudice_bench.data.dataset import Dataset
from simudice_bench.data.recipe import as_episode, collection_stream
from simudice_bench.envs.environments import make_env
from simudice_bench.envs.stepping import play
from simudice_bench.envs.tasks import make_task
from simudice_bench.mdp.policy import greedy_policy


def log_episodes(env: str, epsilon: float, episodes: int, seed: int) -> Dataset:
    task = make_task(env)
    policy = greedy_policy(_trained(env, seed), epsilon)
    played = play(_LookedUp(make_env(env)), policy, task.horizon, collection_stream(seed, policy))
    logged = map(as_episode, islice(played, episodes))
    return Dataset.from_episodes(logged, task.n_states, task.table.n_actions, task.horizon)


@lru_cache(maxsize=1_000)  # every epsilon explores around the same table
def _trained(env: str, seed: int) -> np.ndarray:
    return train_behavior(make_task(env), seed=seed)


class _LookedUp(gym.Wrapper):
    """Every move here has one outcome, which Gymnasium takes ten times as long to draw."""

    def __init__(self, env: gym.Env) -> None:
        super().__init__(env)
        self._core: Any = env.unwrapped

    def step(self, action: Any) -> tuple:
        [(_, self._core.s, reward, terminated)] = self._core.P[self._core.s][action]
        return self._core.s, reward, terminated, False, {}
