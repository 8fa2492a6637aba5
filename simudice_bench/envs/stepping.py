"""Play a policy through real Gymnasium steps."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from simudice_bench.envs.environments import env_name, env_spaces, time_limit
from simudice_bench.errors import BenchError
from simudice_bench.seeding import stream

LOOK_AHEAD = 10_000  # steps; how far to look for a time limit that no wrapper states


class Played(NamedTuple):
    """This holds one episode, with states and actions numbered from 0."""

    reset_seed: int
    observations: list[int]  # one more than the steps
    actions: list[int]
    rewards: list[float]
    terminated: bool
    truncated: bool

    def cut_short(self, horizon: int) -> bool:
        """Say whether the environment truncated it by itself, before the given horizon."""
        return not self.terminated and len(self.actions) < horizon


def play(
    env: gym.Env, policy: np.ndarray, horizon: int, rng: np.random.Generator
) -> Iterator[Played]:
    """Play a checked policy without end. Each episode replays from its reset seed and actions."""
    states, actions = env_spaces(env)
    n_states, first_state, first_action = int(states.n), int(states.start), int(actions.start)
    cumulative = policy.cumsum(axis=-1)
    cumulative /= cumulative[..., -1:]
    thresholds = cumulative.tolist() if policy.ndim == 2 else None
    draws = _uniform_draws(rng)
    stated_limit = time_limit(env) or horizon

    def numbered(observation: int) -> int:
        state = int(observation) - first_state
        if not 0 <= state < n_states:
            raise BenchError(f"{env_name(env)} returned {observation}, which is outside {states}.")
        return state

    while True:
        seed = int(next(draws) * 2**48)
        state = numbered(env.reset(seed=seed)[0])
        visited, taken, rewards = [state], [], []
        for step in range(1, horizon + 1):
            row = thresholds[state] if thresholds else cumulative[step - 1, state]
            action = bisect_right(row, next(draws))
            observation, reward, terminated, truncated, _ = env.step(action + first_action)
            state = numbered(observation)
            visited.append(state)
            taken.append(action)
            rewards.append(float(reward))
            # The horizon takes the place of the environment's own time limit.
            truncated = step == horizon or (truncated and step < stated_limit)
            if terminated or truncated:
                break
        yield Played(seed, visited, taken, rewards, bool(terminated), bool(truncated))


def play_for(env: gym.Env, policy: np.ndarray, horizon: int, steps: int, name: str) -> list[Played]:
    """Play whole episodes with at least this many steps together, from the stream `name`."""
    played = []
    episodes = play(env, policy, horizon, stream("probe", name))
    while steps > 0:
        played.append(next(episodes))
        steps -= len(played[-1].actions)
    return played


def unstated_time_limit(episodes: list[Played], horizon: int) -> int | None:
    """Find the step at which the environment cut every episode that lasted so long, if any."""
    cuts = {len(each.actions) for each in episodes if each.cut_short(horizon)}
    longest = max(len(each.actions) for each in episodes)
    return longest if cuts == {longest} else None


def _uniform_draws(rng: np.random.Generator) -> Iterator[float]:
    while True:
        yield from rng.random(1024).tolist()
