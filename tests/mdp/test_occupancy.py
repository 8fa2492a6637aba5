import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import simudice_bench as sb
from simudice_bench.envs.reading import read_table
from support import RandomMDP, random_policy


def assert_matches_dense_solve(env, policy, gamma):
    flow = np.zeros((len(policy), len(policy)))
    for state, row in env.P.items():
        for action, outcomes in row.items():
            for probability, after, _, terminated in outcomes:
                flow[after, state] += policy[state, action] * probability * (not terminated)
    system = np.eye(len(policy)) - gamma * flow
    visits = np.linalg.solve(system, (1 - gamma) * env.initial_state_distrib)
    found = sb.occupancy(read_table(env), policy, gamma)
    np.testing.assert_allclose(found, visits[:, None] * policy, atol=1e-12, rtol=1e-8)


@given(st.integers(0, 10_000), st.integers(1, 40), st.integers(1, 3), st.floats(0, 0.999))
def test_many_small_components(seed, n_states, branching, gamma):
    env = RandomMDP(n_states, 2, seed, branching)
    assert_matches_dense_solve(env, sb.greedy_policy(random_policy(n_states, 2, seed)), gamma)


@pytest.mark.parametrize("gamma", [0.99, 0.99999])
def test_one_large_component_by_sweeps_and_past_them(gamma):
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
