"""Environments as other packages write them: each is scored right, or refused with the reason."""

from dataclasses import replace
from itertools import product

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv

import simudice_bench as sb
from minari_support import FOREIGN, played, write_foreign
from simudice_bench.data.scoring import dataset_task
from support import TableEnv


def ring(size, slip):
    """Action 0 earns 1 for moving on, unless it slips back; action 1 stays."""
    return {
        s: {
            0: [(1 - slip, (s + 1) % size, 1, False), (slip, (s - 1) % size, 0, False)],
            1: [(1, s, 0, False)],
        }
        for s in range(size)
    }


class Ring(TableEnv):
    def __init__(self, size=4, slip=0.1, cut=lambda env: False):
        super().__init__(ring(size, slip), np.full(size, 1 / size))
        self.cut = cut

    def reset(self, **options):
        self.t = 0
        return super().reset(**options)

    def step(self, action):
        self.t += 1
        return *super().step(action)[:3], self.cut(self), {}


class Described(gym.Wrapper):
    """Holds the table, and the start distribution under Gym's old name."""

    def __init__(self, env, table, start):
        super().__init__(env)
        self.P, self.isd = table, start


class Doubled(Described):
    def step(self, action):
        state, reward, *rest = super().step(action)
        return state, 2 * reward, *rest


def test_a_table_on_a_wrapper_is_the_one_that_counts():
    lake = FrozenLakeEnv(is_slippery=False)
    table = {
        s: {a: [(p, to, 2 * r, end) for p, to, r, end in row] for a, row in rows.items()}
        for s, rows in lake.P.items()
    }
    env = gym.wrappers.TimeLimit(Doubled(lake, table, lake.initial_state_distrib), 30)
    assert (sb.make_task(env).optimum, sb.make_task(env).horizon) == (2, 30)
    with pytest.raises(sb.BenchError, match="ClipReward"):
        sb.make_task(gym.wrappers.ClipReward(env, 0, 1))
    with pytest.raises(sb.BenchError, match=r"rules out .* reward 1"):
        sb.make_task(Described(lake, table, lake.initial_state_distrib))


def test_blackjack_starts_are_dealt_exactly():
    class Natural(gym.Wrapper):
        """Pays at once for a first hand of 21."""

        observation_space = gym.spaces.Discrete(2)
        P = tuple([[(1, s, s, True)]] * 2 for s in range(2))

        def reset(self, **options):
            self.s = int(super().reset(**options)[0][0] == 21)
            return self.s, {}

        def step(self, action):
            return self.s, self.s, True, False, {}

    assert sb.make_task(Natural(gym.make("Blackjack-v1")), 1).optimum == pytest.approx(8 / 169)


def test_what_is_missing_is_named():
    env = Ring()
    del env.initial_state_distrib
    with pytest.raises(sb.BenchError, match=r"no start distribution.*isd"):
        sb.make_task(env)
    env.P = np.full((4, 2, 4), 0.25)
    with pytest.raises(sb.BenchError, match="env_from_arrays"):
        sb.make_task(env)
    del env.P
    for arrays_only in (gym.wrappers.ClipReward(env, 0, 1), object()):
        with pytest.raises(sb.BenchError, match="env_from_arrays"):
            sb.make_task(arrays_only)


@pytest.mark.parametrize("size", [64, 5_000])
def test_slipping_twice_as_often_as_the_table_says(size):
    env = Ring(size, slip=0.2)
    with pytest.raises(sb.BenchError, match="do not have the table's odds"):
        sb.make_task(Described(env, ring(size, 0.1), env.initial_state_distrib))


@pytest.mark.parametrize("limit", [30, 200])
def test_a_time_limit_that_the_environment_keeps_by_itself(limit):
    env = Ring(cut=lambda env: env.t >= limit)
    assert sb.evaluate([0] * 4, env).expected_return == pytest.approx(0.9 * limit)
    hidden = gym.wrappers.TransformReward(env, abs)
    assert sb.rollout([0] * 4, hidden, episodes=1).horizon == limit


def test_a_time_limit_that_few_episodes_reach():
    env = Ring(cut=lambda env: env.t >= 200)
    env.P = {s: dict.fromkeys((0, 1), ((0.97, s, 1, False), (0.03, s, 0, True))) for s in range(4)}
    assert sb.make_task(env).horizon == 200


def test_a_horizon_is_kept_unless_the_environment_cannot_reach_it():
    env = Ring(cut=lambda env: env.t >= 200)
    assert sb.make_task(env, 150).horizon == 150
    with pytest.raises(sb.BenchError, match="by itself at step 200"):
        sb.make_task(env, 201)


def test_cuts_that_are_no_time_limit_are_refused():
    with pytest.raises(sb.BenchError, match="truncated an episode by itself"):
        sb.make_task(Ring(cut=lambda env: env.t >= 150 and env.s == 0))


def test_a_dataset_from_the_same_map_with_other_odds(store):
    env = gym.make("FrozenLake-v1", success_rate=0.8)
    write_foreign(env, played(env, 40))
    data = sb.load_dataset(FOREIGN)
    assert dataset_task(data, env).optimum == sb.make_task(data).optimum
    with pytest.raises(sb.BenchError, match=r"does not look collected in FrozenLake-v1.*odds"):
        dataset_task(data, "frozenlake-slippery")


def bare(task, seed=0, episodes=10):
    """Episodes that do not say where they came from."""
    uniform = sb.greedy_policy(np.zeros((task.n_states, task.table.n_actions)))
    data = sb.collect_dataset(task, behavior=uniform, episodes=episodes, seed=seed)
    return data.anonymous()


def test_honest_datasets_raise_no_alarm():
    names = "frozenlake-slippery", "taxi-rainy", "cliffwalking-slippery"
    for name, seed, noise in product(names, range(5), (0, 3)):
        task = sb.make_task(name)
        task = replace(task, table=replace(task.table, reward_noise=noise))
        assert dataset_task(bare(task, seed), task) is task


@pytest.mark.parametrize(("reward", "noise"), [(1.3, 1), (1, 0.5), (1, 0)])
def test_other_rewards_show_through_the_noise(reward, noise):
    data = bare(sb.make_task(sb.env_from_arrays([[[1]]], [[reward]], 0, reward_noise=noise)))
    with pytest.raises(sb.BenchError, match="rewards are not the table's"):
        dataset_task(data, sb.env_from_arrays([[[1]]], [[1]], 0, reward_noise=1))


def test_a_dataset_stands_for_its_environment():
    data = sb.load_dataset("simudice/frozenlake-slippery/eps10-v0")
    assert sb.evaluate([1] * 16, data) == sb.evaluate([1] * 16, "frozenlake-slippery")
    assert sb.make_env(data).spec.id == "FrozenLake-v1"
    with pytest.raises(sb.BenchError, match="stores no environment"):
        sb.evaluate([1] * 16, data.anonymous())
