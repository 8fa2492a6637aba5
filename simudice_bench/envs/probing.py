"""Play an environment of the user's own, to see that its table describes it."""

from dataclasses import replace
from functools import partial

import gymnasium as gym
import numpy as np

from simudice_bench.envs.environments import HORIZON, resolve_horizon, table_holder, time_limit
from simudice_bench.envs.reading import refusal
from simudice_bench.envs.step_matching import describe_step, match_outcomes
from simudice_bench.envs.stepping import LOOK_AHEAD, Played, play_for, unstated_time_limit
from simudice_bench.mdp.dynamic_programming import optimal_values
from simudice_bench.mdp.odds import odds_fault, starts_differ
from simudice_bench.mdp.policy import greedy_policy
from simudice_bench.mdp.table import Table

PROBE_STEPS = 5_000  # for each of the probing policies
PROBE_EPSILONS = (0.1, 0.5, 1.0)


def probe(env: gym.Env, table: Table, horizon: int | None) -> int:
    """Refuse an environment whose real steps contradict its table, and return the horizon.

    It is played so as to last, which finds a time limit that it keeps by itself, and then from
    nearly optimally to at random, so that rare rewards are met too.
    """
    holder = table_holder(env)
    stated = horizon or time_limit(env)
    reach = resolve_horizon(env, stated or LOOK_AHEAD + 1)
    episodes = _lasting_episodes(holder, table, reach, searching=not stated)
    found = None if horizon else unstated_time_limit(episodes, reach)
    horizon = found or stated or HORIZON
    # One step more shows that a limit which was found holds for other policies too.
    length = horizon + 1 if found else horizon
    cuts = [len(each.actions) for each in episodes if each.cut_short(reach)]
    q = optimal_values(table, min(horizon, 10 * HORIZON), gamma=0.99)
    for epsilon in PROBE_EPSILONS:
        more = play_for(holder, greedy_policy(q, epsilon), length, PROBE_STEPS, str(epsilon))
        cuts += [len(each.actions) for each in more if each.cut_short(length)]
        episodes += more
    if cuts and (set(cuts) != {found} or max(len(each.actions) for each in episodes) > horizon):
        raise refusal(
            env,
            f"it truncated an episode by itself at step {min(cuts)}. If that is its time limit, "
            f"give horizon={min(cuts)}",
        )
    _check_steps(env, table, episodes)
    return horizon


def _lasting_episodes(env: gym.Env, table: Table, reach: int, searching: bool) -> list[Played]:
    """Play the policy that ends least often, and for longer if a limit may lie past its ends."""
    lengths = optimal_values(replace(table, rewards=1.0 - table.terminated), min(reach, HORIZON))
    play = partial(play_for, env, greedy_policy(lengths), reach)
    episodes = play(LOOK_AHEAD if searching else PROBE_STEPS, "lasting")
    ended = all(each.terminated for each in episodes)
    if searching and ended and max(len(each.actions) for each in episodes) > HORIZON:
        episodes += play(10 * LOOK_AHEAD, "lasting more")
    return episodes


def _check_steps(env: gym.Env, table: Table, episodes: list[Played]) -> None:
    steps: list[tuple] = []
    for _, visited, actions, rewards, terminated, _ in episodes:
        ends = [False] * (len(actions) - 1) + [terminated]
        steps += zip(visited[:-1], actions, rewards, visited[1:], ends, strict=True)
    columns = [np.array(column) for column in zip(*steps, strict=True)]
    matches = match_outcomes(table, *columns)
    if matches.min() < 0:
        raise refusal(env, f"its table rules out {describe_step(*steps[matches.argmin()])}")
    if starts_differ(table.start, np.array([each.observations[0] for each in episodes])):
        raise refusal(env, "its episodes do not start as its start distribution says")
    if fault := odds_fault(table, matches, columns[2]):
        raise refusal(env, fault)
