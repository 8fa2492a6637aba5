import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import simudice_bench as sb
from simudice_bench.envs.reading import read_table
from support import RandomMDP, episode, random_policy


def assert_matches_dense_solve(env, policy, gamma):
    moves, rewards = np.zeros((*policy.shape, len(policy))), np.zeros(policy.shape)
    for state, row in env.P.items():
        for action, outcomes in row.items():
            for probability, after, reward, terminated in outcomes:
                moves[state, action, after] += gamma * probability * (not terminated)
                rewards[state, action] += probability * reward
    system, table = np.eye(len(policy)) - np.einsum("sa,sat->st", policy, moves), read_table(env)
    visits = np.linalg.solve(system.T, (1 - gamma) * env.initial_state_distrib)
    found = sb.occupancy(table, policy, gamma)
    np.testing.assert_allclose(found, visits[:, None] * policy, atol=1e-12, rtol=1e-8)
    q = rewards + moves @ np.linalg.solve(system, (policy * rewards).sum(axis=1))
    np.testing.assert_allclose(sb.action_values(table, policy, gamma), q, atol=1e-9, rtol=1e-8)


@given(st.integers(0, 10_000), st.integers(1, 40), st.integers(1, 3), st.floats(0, 0.999))
def test_many_small_components(seed, n_states, branching, gamma):
    env = RandomMDP(n_states, 2, seed, branching)
    assert_matches_dense_solve(env, sb.greedy_policy(random_policy(n_states, 2, seed)), gamma)


@pytest.mark.parametrize("gamma", [0.99, 0.99999])
def test_one_large_component(gamma):
    assert_matches_dense_solve(RandomMDP(400, 3, ending=0), random_policy(400, 3), gamma)


def test_taxi_with_unreachable_states():
    assert_matches_dense_solve(sb.make_env("taxi-rainy").unwrapped, random_policy(500, 6), 0.99)


def test_it_takes_any_form_of_policy_and_refuses_what_is_none():
    table, actions = read_table(RandomMDP()), [0, 1, 2, 0, 1, 2, 0, 1]
    policy = np.eye(3)[actions]
    for form in actions, policy.tolist(), policy.astype(np.float32):
        assert sb.occupancy(table, form, 0.9).tolist() == sb.occupancy(table, policy, 0.9).tolist()
    for wrong in policy.T, 2 * policy, -policy, np.nan * policy, None:
        with pytest.raises(sb.BenchError, match="policy"):
            sb.occupancy(table, wrong, 0.9)


def test_action_values_take_other_rewards_and_end_at_an_unseen_pair():
    loop = episode([0, 0], [0], [3], terminated=False)
    model = sb.empirical_model(sb.Dataset.from_episodes([loop], 1, 2))
    assert sb.action_values(model, [0], 0.5).tolist() == [[6, 0]]
    # V = (1 + V / 2) / 2 + 5 / 2 = 4
    assert sb.action_values(model, [[0.5, 0.5]], 0.5, np.array([[1, 5]])).tolist() == [[3, 5]]
    for wrong in np.ones(2), np.array([[1, np.nan]]), np.array([["1", "5"]]), [[1, 5]]:
        with pytest.raises(sb.BenchError, match="rewards must be"):
            sb.action_values(model, [0], 0.5, wrong)
