"""An environment's table with a horizon: all that exact scoring needs."""

import math
from collections import deque
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache

import gymnasium as gym
import numpy as np

from simudice_bench.errors import check_integer
from simudice_bench.limits import MAX_HORIZON
from simudice_bench.mdp.consistency import probe
from simudice_bench.mdp.dynamic_programming import optimal_values, policy_metrics
from simudice_bench.mdp.environments import (
    ENVIRONMENTS,
    env_name,
    goal_states,
    make_env,
    resolve_horizon,
)
from simudice_bench.mdp.policy import as_policy
from simudice_bench.mdp.reading import read_table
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


_recent_tasks: deque[Task] = deque(maxlen=4)


def make_task(env: str | gym.Env | Task, horizon: int | None = None) -> Task:
    """Read and check an environment once, to score many policies on it."""
    if horizon is not None:
        check_integer("horizon", horizon, 1, MAX_HORIZON)
    if isinstance(env, Task):
        same = horizon is None or horizon == env.horizon
        return env if same else Task(env.name, env.table, horizon or env.horizon, env.goals)
    if isinstance(env, str) and env in ENVIRONMENTS:
        return _named_task(env, horizon)
    return _read_task(make_env(env), horizon)


@lru_cache(maxsize=32)
def _named_task(name: str, horizon: int | None) -> Task:
    return _read_task(make_env(name), horizon)


def _read_task(env: gym.Env, horizon: int | None) -> Task:
    horizon = resolve_horizon(env, horizon)
    table = read_table(env)
    probe(env, table, horizon)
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
