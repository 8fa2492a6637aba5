"""Estimate the score of a policy by stepping Gymnasium."""

import math
from dataclasses import dataclass
from itertools import islice
from typing import Any

import gymnasium as gym
import numpy as np

from simudice_bench.envs.environments import (
    EnvLike,
    env_spaces,
    goal_states,
    make_env,
    resolve_horizon,
    time_limit,
)
from simudice_bench.envs.stepping import LOOK_AHEAD, play, play_for, unstated_time_limit
from simudice_bench.envs.tasks import make_task
from simudice_bench.errors import BenchError, check_integer
from simudice_bench.limits import MAX_EPISODES
from simudice_bench.mdp.policy import as_policy
from simudice_bench.mdp.task import Evaluation
from simudice_bench.seeding import stream


@dataclass(frozen=True)
class Rollout(Evaluation):
    standard_error: float  # of expected_return; NaN for one episode
    episodes: int


def rollout(
    policy: Any, env: EnvLike, episodes: int = 500, seed: int = 0, horizon: int | None = None
) -> Rollout:
    """Estimate what `evaluate` computes, on any environment with Discrete spaces.

    The score is NaN where no table describes the environment, since its optimum is unknown.
    """
    check_integer("episodes", episodes, 1, MAX_EPISODES)
    rng = stream("rollout", check_integer("seed", seed))
    real = make_env(env)
    try:
        task = make_task(env, horizon)
    except BenchError:
        task = None
    horizon = task.horizon if task else resolve_horizon(real, _horizon(real, horizon))
    states, actions = env_spaces(real)
    probabilities = as_policy(policy, int(states.n), int(actions.n), horizon)
    goals = goal_states(real)
    core: Any = real.unwrapped
    returns, lengths, successes = np.zeros((3, episodes))
    for i, played in enumerate(islice(play(real, probabilities, horizon, rng), episodes)):
        returns[i], lengths[i] = sum(played.rewards), len(played.rewards)
        # The true state, since a wrapper may have renumbered the observations.
        successes[i] = math.nan if goals is None else played.terminated and goals[core.s]
    mean = float(returns.mean())
    return Rollout(
        expected_return=mean,
        success_rate=float(successes.mean()),
        per_step_reward=float((returns / lengths).mean()),
        score=task.score(mean) if task else math.nan,
        horizon=horizon,
        standard_error=float(returns.std(ddof=1) / episodes**0.5) if episodes > 1 else math.nan,
        episodes=episodes,
    )


def _horizon(env: gym.Env, given: int | None) -> int | None:
    """Return the given horizon, else a limit that the environment keeps under random play."""
    if given is not None or time_limit(env):
        return given
    states, actions = env_spaces(env)
    uniform = np.full((states.n, actions.n), 1 / actions.n)
    episodes = play_for(env, uniform, LOOK_AHEAD + 1, LOOK_AHEAD, "lasting")
    return unstated_time_limit(episodes, LOOK_AHEAD + 1)
