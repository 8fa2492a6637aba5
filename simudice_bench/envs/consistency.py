"""Whether observed steps could have come from a table."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv, TaxiEnv

from simudice_bench.compilation import compiled
from simudice_bench.envs.reading import refusal
from simudice_bench.envs.stepping import play
from simudice_bench.envs.table_env import TableEnv
from simudice_bench.mdp.dynamic_programming import optimal_values
from simudice_bench.mdp.policy import greedy_policy
from simudice_bench.mdp.table import Table
from simudice_bench.seeding import stream

PROBE_STEPS = 5_000  # for each of the probing policies
PROBE_EPSILONS = (0.1, 0.5, 1.0)
NOISE_RANGE = 10.0  # standard deviations; no Gaussian draw strays further
SURPRISE = 30.0  # a truthful table passes this with probability 1 - 2 exp(-30) an outcome


def match_outcomes(
    table: Table,
    states: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
    next_states: np.ndarray,
    terminated: np.ndarray,
) -> np.ndarray:
    """(N,) the table's outcome that each step matches, or -1 where there is none."""
    return _match(
        (table.offsets, table.next_states, table.rewards, table.terminated),
        states * table.n_actions + actions,
        next_states,
        rewards,
        terminated,
        NOISE_RANGE * table.reward_noise,
    )


@compiled
def _match(
    table: tuple,
    pairs: np.ndarray,
    next_states: np.ndarray,
    rewards: np.ndarray,
    ends: np.ndarray,
    slack: float,
) -> np.ndarray:
    offsets, table_next, table_rewards, table_ends = table
    matches = np.full(len(pairs), -1)
    for i in range(len(pairs)):
        closest = slack + 1e-6 * abs(rewards[i]) + 1e-12  # rewards may have been stored as float32
        for k in range(offsets[pairs[i]], offsets[pairs[i] + 1]):
            gap = abs(table_rewards[k] - rewards[i])
            if table_next[k] == next_states[i] and table_ends[k] == ends[i] and gap <= closest:
                matches[i], closest = k, gap
    return matches


def steps_by_its_table(env: gym.Env) -> bool:
    """True of our own class and Gymnasium's toy-text ones, unless a method was replaced."""
    core = env.unwrapped
    patched = {"step", "reset"} & vars(core).keys()
    return type(core) in (TableEnv, TaxiEnv, FrozenLakeEnv, CliffWalkingEnv) and not patched


def probe(env: gym.Env, table: Table, horizon: int) -> None:
    """Refuse an environment whose real steps contradict its table.

    It is played for a while, from nearly optimally to at random, so that rare rewards are met too.
    """
    core: Any = env.unwrapped
    q = optimal_values(table, horizon, gamma=0.99)
    starts: list[int] = []
    steps: list[tuple] = []
    for round_, epsilon in enumerate(PROBE_EPSILONS, start=1):
        episodes = play(core, greedy_policy(q, epsilon), horizon, stream("probe", round_))
        while len(steps) < round_ * PROBE_STEPS:
            _, visited, actions, rewards, terminated, _ = next(episodes)
            if not terminated and len(actions) < horizon:
                raise refusal(env, f"it truncated an episode by itself at step {len(actions)}")
            starts.append(visited[0])
            ends = [False] * (len(actions) - 1) + [terminated]
            steps += zip(visited[:-1], actions, rewards, visited[1:], ends, strict=True)

    columns = [np.array(column) for column in zip(*steps, strict=True)]
    matches = match_outcomes(table, *columns)
    if matches.min() < 0:
        raise refusal(env, f"its table rules out {describe_step(*steps[matches.argmin()])}")
    if _surprising(np.bincount(starts, minlength=table.n_states), len(starts), table.start).any():
        raise refusal(env, "its episodes do not start as `initial_state_distrib` says")
    tries = np.bincount(table.pairs[matches], minlength=len(table.offsets))[table.pairs]
    hits = np.bincount(matches, minlength=len(tries))
    surprising = _surprising(hits, tries, table.probabilities)
    if surprising.any():
        state, action = divmod(int(table.pairs[surprising.argmax()]), table.n_actions)
        raise refusal(env, f"action {action} in state {state} does not have its table's odds")


def describe_step(state: int, action: int, reward: float, next_state: int, terminated: bool) -> str:
    ending = "terminating" if terminated else "not terminating"
    return (
        f"action {action} in state {state} leading to state {next_state} "
        f"with reward {reward:g} and {ending}"
    )


def _surprising(hits: np.ndarray, tries: np.ndarray | int, chances: np.ndarray) -> np.ndarray:
    """Where a binomial count is too far from its mean, by the Chernoff bound."""
    from scipy.special import rel_entr  # a slow import that Gymnasium's classes never need

    misses = np.maximum(tries * (1 - chances), 1e-12)
    return rel_entr(hits, tries * chances) + rel_entr(tries - hits, misses) > SURPRISE
