"""Find the task that an environment stands for, and score a policy on it exactly."""

from functools import lru_cache
from typing import Any

import gymnasium as gym

from simudice_bench.envs.environments import (
    ENVIRONMENTS,
    EnvLike,
    HasEnv,
    env_name,
    goal_states,
    make_env,
    resolve_horizon,
    table_holder,
)
from simudice_bench.envs.reading import read_table, steps_by_its_table
from simudice_bench.envs.table_env import TableEnv
from simudice_bench.errors import check_integer
from simudice_bench.limits import MAX_HORIZON
from simudice_bench.mdp.policy import as_policy
from simudice_bench.mdp.task import Evaluation, Task


def make_task(env: EnvLike, horizon: int | None = None) -> Task:
    """Read and check an environment once, to score many policies on it."""
    if horizon is not None:
        check_integer("horizon", horizon, 1, MAX_HORIZON)
    if isinstance(env, HasEnv):
        env = env.own_task()
    if isinstance(env, Task):
        return env.with_horizon(horizon or env.horizon)
    if isinstance(env, str) and env in ENVIRONMENTS:
        return _named_task(env, horizon)
    return _read_task(make_env(env), horizon)


@lru_cache(maxsize=32)
def _named_task(name: str, horizon: int | None) -> Task:
    return _read_task(make_env(name), horizon)


def _read_task(env: gym.Env, horizon: int | None) -> Task:
    table, holder = read_table(env), table_holder(env)
    if steps_by_its_table(env):
        horizon = resolve_horizon(env, horizon)
    else:
        from simudice_bench.envs.probing import probe  # SciPy is slow to import

        horizon = probe(env, table, horizon)
    if isinstance(holder, TableEnv):
        return holder.task.with_horizon(horizon)
    return Task(env_name(env), table, horizon, goal_states(env))


def evaluate(policy: Any, env: EnvLike, horizon: int | None = None) -> Evaluation:
    """Score a policy by dynamic programming on the environment's table, without sampling."""
    task = make_task(env, horizon)
    shape = task.n_states, task.table.n_actions
    return task.evaluate(as_policy(policy, *shape, task.horizon))
