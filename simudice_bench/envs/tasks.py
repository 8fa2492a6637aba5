"""The task that an environment stands for, and a policy's exact score on it."""

from collections import deque
from dataclasses import fields
from functools import lru_cache
from typing import Any

import gymnasium as gym
import numpy as np

from simudice_bench.envs.environments import (
    ENVIRONMENTS,
    EnvLike,
    KnowsEnv,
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
from simudice_bench.mdp.evaluation import Evaluation, evaluate_checked
from simudice_bench.mdp.policy import as_policy
from simudice_bench.mdp.table import Table
from simudice_bench.mdp.task import Task

_recent_tasks: deque[Task] = deque(maxlen=4)


def make_task(env: EnvLike, horizon: int | None = None) -> Task:
    """Read and check an environment once, to score many policies on it."""
    if horizon is not None:
        check_integer("horizon", horizon, 1, MAX_HORIZON)
    if isinstance(env, KnowsEnv):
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
    task = Task(env_name(env), table, horizon, goal_states(env))
    # The table is read each time, since it may have been edited. If it was not, the optimum and
    # floor of a recent task still hold, and they cost more than scoring a policy does.
    for recent in tuple(_recent_tasks):
        if (recent.name, recent.horizon) == (task.name, horizon) and _same_dynamics(recent, task):
            return recent
    _recent_tasks.append(task)
    return task


def _same_dynamics(one: Task, other: Task) -> bool:
    arrays: list[tuple] = [(one.goals, other.goals)]
    arrays += [(getattr(one.table, f.name), getattr(other.table, f.name)) for f in fields(Table)]
    return all(np.array_equal(old, new) for old, new in arrays)


def evaluate(policy: Any, env: EnvLike, horizon: int | None = None) -> Evaluation:
    """Score a policy by dynamic programming on the environment's table, without sampling."""
    task = make_task(env, horizon)
    shape = task.n_states, task.table.n_actions
    return evaluate_checked(as_policy(policy, *shape, task.horizon), task)
