"""Environments made from arrays."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import simudice_bench as sb
from support import random_policy

FORMS = {
    "dense": lambda array: array,
    "lists": lambda array: array.tolist(),
    "matrices": lambda array: [sparse.csr_matrix(part) for part in array],
    "stacked": lambda array: sparse.csc_array(array.reshape(-1, array.shape[2])),
    "stacked dense": lambda array: array.reshape(-1, array.shape[2]),
}


def random_arrays(n_states=5, n_actions=3, seed=0):
    rng = np.random.default_rng(seed)
    transitions = rng.dirichlet(np.ones(n_states), (n_states, n_actions))
    return transitions, rng.normal(size=transitions.shape), rng.dirichlet(np.ones(n_states))


def backward_induction(transitions, rewards, start, terminal, horizon, policy=None):
    values = np.zeros(len(start))
    for _ in range(horizon):
        q = (transitions * (rewards + values)).sum(axis=2)
        values = q.max(axis=1) if policy is None else (policy * q).sum(axis=1)
        values[terminal] = 0
    return start @ values


@given(st.integers(0, 999), st.integers(2, 5), st.integers(1, 5), st.sampled_from(sorted(FORMS)))
def test_every_form_and_layout_gives_the_dense_answer(seed, n_states, n_actions, form):
    transitions, rewards, start = random_arrays(n_states, n_actions, seed)
    transitions[-1] = 0
    policy = random_policy(n_states, n_actions, seed)
    problem = transitions, rewards, start, -1, 6
    expected = backward_induction(*problem), backward_induction(*problem, policy)
    for layout, axes in (("sas", (0, 1, 2)), ("ass", (1, 0, 2))):
        moves, paid = (FORMS[form](array.transpose(axes)) for array in (transitions, rewards))
        for each in (paid, (transitions * rewards).sum(axis=2)):
            env = sb.env_from_arrays(moves, each, start, [n_states - 1], horizon=6, layout=layout)
            found = sb.make_task(env).optimum, sb.evaluate(policy, env).expected_return
            assert found == pytest.approx(expected)


def test_a_policy_over_many_outcomes_is_folded_to_the_same_figures():
    env = sb.env_from_arrays(*random_arrays(20, 5), terminal=[3], horizon=9)
    policy = random_policy(20, 5)
    policy[:4] = np.eye(5)[:4]
    folded, stepwise = sb.evaluate(policy, env), sb.evaluate(np.tile(policy, (9, 1, 1)), env)
    assert folded.expected_return == pytest.approx(stepwise.expected_return, rel=1e-12)
    assert folded.per_step_reward == pytest.approx(stepwise.per_step_reward, rel=1e-12)


def test_the_forest_has_the_optimum_that_pymdptoolbox_finds():
    wait, cut = [[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3
    rewards = [[0, 0], [0, 1], [4, 2]]
    env = sb.env_from_arrays([wait, cut], rewards, start=0, horizon=20, layout="ass")
    assert sb.make_task(env).optimum == pytest.approx(58.41)  # FiniteHorizon(P, R, 1, 20).V[0, 0]


@pytest.mark.filterwarnings("error")
def test_it_is_a_gymnasium_environment_that_steps_as_it_is_scored():
    env = sb.env_from_arrays(*random_arrays(), terminal={4}, reward_noise=2, horizon=4)
    check_env(env)
    env = pickle.loads(pickle.dumps(env))
    assert env.P[4][1] == [(1, 4, 0, True)]
    assert [row[3] for row in env.P[0][0]] == [False] * 4 + [True]
    sampled = sb.rollout(random_policy(5, 3), env, episodes=3_000)
    exact = sb.evaluate(random_policy(5, 3), env).expected_return
    assert sampled.expected_return == pytest.approx(exact, abs=4 * sampled.standard_error)


def test_the_noise_and_the_horizon_are_as_given():
    env = sb.env_from_arrays([[[1]]], [[3]], 0, reward_noise=0.5, horizon=2_000)
    data = sb.collect_dataset(env, behavior=[0], episodes=1)
    assert len(data) == 2_000
    assert (data.rewards.mean(), data.rewards.std()) == pytest.approx((3, 0.5), abs=0.04)
    assert sb.evaluate([0], data, horizon=3_000).expected_return == 9_000
    env.reset()
    assert [env.step(0)[3] for _ in range(2_000)].index(True) == 1_999


@pytest.mark.parametrize("terminal", [[0, 0, 0, 0, 1], np.arange(5) == 4, 4, (4,), range(4, 5)])
def test_terminal_states_as_a_mask_or_a_list(terminal):
    env = sb.env_from_arrays(*random_arrays(), terminal=terminal)
    assert [row[3] for row in env.P[0][0]] == [False] * 4 + [True]


def test_later_edits_and_shuffled_labels_change_nothing():
    transitions, rewards, start = random_arrays()
    optimum = sb.make_task(sb.env_from_arrays(transitions, rewards[..., 0], start)).optimum
    shuffled = pd.DataFrame(rewards[..., 0]).iloc[::-1, ::-1], pd.Series(start)[::-1]
    env = sb.env_from_arrays(transitions, *shuffled)
    transitions[:], rewards[:], start[:] = 0, 0, 0
    assert sb.make_task(env).optimum == optimum


def test_a_hundred_thousand_sparse_states_stay_sparse():
    n = 100_000
    stay, forward = sparse.eye_array(n), sparse.eye_array(n, k=1)
    tracemalloc.start()
    env = sb.env_from_arrays([stay, forward], [0 * stay, forward], 0, [n - 1], layout="ass")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6
    assert sb.evaluate(np.ones(n), env).expected_return == 100


def edited(array, place, value):
    array = array.copy()
    array[place] = value
    return array


T, R, START = random_arrays()
SQUARE = edited(random_arrays(5, 5)[0], 4, 0)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"transitions": edited(T, (3, 1), 0.1)}, "state 3, action 1 .* but to 0.5"),
        ({"transitions": edited(T, (3, 1, 0), np.nan)}, "state 3, action 1 .* but to nan"),
        ({"transitions": edited(T, (2, 0), [2, -1, 0, 0, 0])}, "state 2, action 0 has a negative"),
        ({"transitions": edited(T, 4, 0)}, "state 4, action 0 .* list it in `terminal`"),
        ({"transitions": T.transpose(1, 0, 2)}, 'fits layout="ass"'),
        ({"layout": "ass"}, 'fits layout="sas"'),
        ({"transitions": T.transpose(0, 2, 1)}, "next state to the last"),
        ({"transitions": T.transpose(2, 1, 0)}, "Axis 0 does sum to 1"),
        (
            {"transitions": SQUARE.swapaxes(0, 1), "rewards": np.eye(5), "terminal": [4]},
            'state 0, action 4 .* would fit layout="ass"',
        ),
        ({"transitions": [sparse.eye_array(5), sparse.eye_array(4)]}, "one shape"),
        ({"transitions": {}}, "array of numbers"),
        ({"transitions": np.broadcast_to(0.0, (10**5, 4, 10**5))}, "past the limit"),
        ({"terminal": np.broadcast_to(0, 10**10)}, "past the limit"),
        ({"transitions": sparse.coo_array((4 * 10**9, 10**9))}, "past the limit"),
        ({"rewards": R[..., 0].T}, r"rewards must be \(states, actions\) = \(5, 3\)"),
        ({"rewards": np.zeros(5)}, "rewards must be"),
        ({"rewards": edited(R, (1, 2, 0), -np.inf)}, "state 1, action 2 has a reward"),
        ({"start": START / 2}, "start must be"),
        ({"start": 5}, "start must be"),
        ({"terminal": [5]}, "terminal must"),
        ({"terminal": [True, False]}, "terminal must"),
        ({"reward_noise": -1}, "reward_noise"),
        ({"horizon": 0}, "horizon"),
        ({"layout": "ssa"}, "Unknown layout"),
    ],
)
def test_arrays_that_are_no_mdp(change, cause):
    with pytest.raises(sb.BenchError, match=cause):
        sb.env_from_arrays(**{"transitions": T, "rewards": R, "start": START} | change)
