"""Offer a task that we hold as a table as a Gymnasium environment."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from numbers import Integral
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec

from simudice_bench.errors import BenchError
from simudice_bench.mdp.table import Table
from simudice_bench.mdp.task import Task


class TableEnv(gym.Env):
    """Step by the task's table, and truncate at its horizon.

    Where the table's states are hidden, it returns the number of each one's observation.
    """

    def __init__(self, task: Task) -> None:
        self.task = task
        self.observation_space = gym.spaces.Discrete(task.n_states)
        self.action_space = gym.spaces.Discrete(task.table.n_actions)
        self.spec = EnvSpec(
            "simudice/Table-v0",
            f"{__name__}:TableEnv",
            max_episode_steps=task.horizon,
            kwargs={"task": task},
        )
        self.s: int | None = None  # the current state, named as in Gymnasium's toy-text classes
        self._steps = 0
        self._starts = np.flatnonzero(task.table.start)
        self._start_bounds = task.table.start[self._starts].cumsum()

    @property
    def P(self) -> Mapping[int, Mapping[int, list[tuple[float, int, float, bool]]]]:
        """`P[state][action]` lists (probability, next state, mean reward, terminated)."""
        table = self._visible_table()
        return _LazyRows(
            table.n_states, lambda s: _LazyRows(table.n_actions, partial(self._outcomes, s))
        )

    @property
    def initial_state_distrib(self) -> np.ndarray:
        start = self._visible_table().start.view()
        start.flags.writeable = False
        return start

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict]:
        super().reset(seed=seed)
        self.s, self._steps = int(self._starts[self._draw(self._start_bounds)]), 0
        return int(self.task.seen_as[self.s]), {}

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict]:
        table = self.task.table
        if self.s is None:
            raise gym.error.ResetNeeded("Call reset before step.")
        if not 0 <= action < table.n_actions or action != int(action):
            raise BenchError(f"Actions run from 0 to {table.n_actions - 1}, so {action} is none.")
        span = self._span(self.s, int(action))
        outcome = span.start + self._draw(table.probabilities[span].cumsum())
        reward = float(table.rewards[outcome] * table.reward_factor(self._steps))
        if table.reward_noise:
            reward += table.reward_noise * self.np_random.standard_normal()
        self.s = int(table.next_states[outcome])
        self._steps += 1
        terminated, truncated = bool(table.terminated[outcome]), self._steps >= self.task.horizon
        return int(self.task.seen_as[self.s]), reward, terminated, truncated, {}

    def _visible_table(self) -> Table:
        if self.task.observations is not None:
            raise AttributeError(
                f"{self.task.name} has hidden states, so no table of observations."
            )
        return self.task.table

    def _draw(self, bounds: np.ndarray) -> int:
        return int(bounds[:-1].searchsorted(self.np_random.random(), side="right"))

    def _span(self, state: int, action: int) -> slice:
        table = self.task.table
        pair = state * table.n_actions + action
        return slice(table.offsets[pair], table.offsets[pair + 1])

    def _outcomes(self, state: int, action: int) -> list[tuple[float, int, float, bool]]:
        table, span = self.task.table, self._span(state, action)
        columns = table.probabilities, table.next_states, table.rewards, table.terminated
        return list(zip(*(column[span].tolist() for column in columns), strict=True))


class _LazyRows(Mapping):
    """Call `make(i)` only when asked for i, since a table is huge as Python lists."""

    def __init__(self, size: int, make: Callable[[int], Any]) -> None:
        self._size, self._make = size, make

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, Integral) or not 0 <= int(key) < self._size:
            raise KeyError(key)
        return self._make(int(key))

    def __iter__(self) -> Iterator[int]:
        return iter(range(self._size))

    def __len__(self) -> int:
        return self._size
