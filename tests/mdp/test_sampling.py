"""The compiled sampler, against stepping the environment and against exact values."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import simudice_bench as sb
from simudice_bench.data.scoring import dataset_task
from simudice_bench.mdp.sampling import sample_episodes, sample_moves
from simudice_bench.mdp.table import table_from_outcomes
from support import RandomMDP, random_policy


def sampled(task, policy, episodes, seed=0):
    rng = np.random.default_rng(seed)
    steps = sample_episodes(task.table, policy, task.horizon, episodes, rng)
    shape = {"n_states": task.table.n_states, "n_actions": task.table.n_actions}
    return sb.Dataset(**steps._asdict(), **shape, horizon=task.horizon)


def test_it_matches_stepping_gymnasium():
    policy = random_policy(16, 4)
    stepped = sb.collect_dataset("frozenlake-slippery", behavior=policy, episodes=3000, horizon=6)
    ours = sampled(sb.make_task("frozenlake-slippery", 6), policy, 30_000)

    def endings(data):
        """One category for each episode: its length, last action, last state and flags."""
        last = data.episode_lengths.cumsum() - 1
        columns = data.steps, data.actions, data.next_states, data.terminated, data.truncated
        codes = np.ravel_multi_index([each[last] for each in columns], (6, 4, 16, 2, 2))
        return np.bincount(codes, minlength=6 * 4 * 16 * 4)

    counts = np.stack([endings(stepped), endings(ours)])
    assert not counts[0, counts[1] == 0].any()
    assert (stepped.terminated & stepped.truncated).any()
    assert stats.chi2_contingency(counts[:, counts[1] > 50]).pvalue > 0.001


@cache
def random_task(seed):
    return sb.make_task(RandomMDP(seed=seed), 12)


@given(st.integers(0, 10_000), st.integers(1, 12))
def test_episodes_are_possible_and_average_to_the_exact_return(seed, horizon):
    task, policy = random_task(seed % 3).with_horizon(horizon), random_policy(8, 3, seed)
    data = sampled(task, policy, 2000, seed)
    dataset_task(data, task)  # refuses a step that the table rules out
    assert data.propensities.tolist() == policy[data.states, data.actions].tolist()
    assert data.truncated.tolist() == (data.steps == horizon - 1).tolist()
    error = data.episode_returns.mean() - sb.evaluate(policy, task).expected_return
    assert abs(error) < 4.5 * stats.sem(data.episode_returns)


def test_a_mixture_keeps_one_policy_for_a_whole_episode():
    task = sb.make_task(RandomMDP(ending=0), 5)
    data = sampled(task, np.eye(3)[:, None].repeat(8, axis=1), 3000)
    actions = data.actions.reshape(3000, 5)
    assert (actions == actions[:, :1]).all()
    assert (data.propensities == 1).all()
    assert np.bincount(actions[:, 0]) / 3000 == pytest.approx([1 / 3] * 3, abs=0.03)


def test_moves_follow_the_row_with_gaussian_noise():
    zeros = np.zeros(4, int)
    targets, odds = np.array([1, 0, 1, 2]), np.array([0.25, 0.25, 0.5, 0.0])
    table = table_from_outcomes(1, np.eye(3)[0], zeros, targets, odds, 5.0 * targets, zeros > 0, 2)
    assert table.probabilities.tolist() == [0.25, 0.75]
    rewards, next_states, _ = sample_moves(table, np.zeros(20_001, int), np.random.default_rng(0))
    assert next_states.mean() == pytest.approx(0.75, abs=0.01)
    assert stats.kstest(rewards - 5 * next_states, stats.norm(0, 2).cdf).pvalue > 0.001
