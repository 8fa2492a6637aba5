"""Tasks whose states are hidden, and whose rewards fall with time."""

from dataclasses import replace

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

import simudice_bench as sb
from simudice_bench.data.origin import Origin
from simudice_bench.mdp.table import Table
from simudice_bench.mdp.task import Task
from support import episode


def lookalikes():
    """State 0 is left by action 0, and then state 1, which looks the same, by action 1."""
    table = Table(
        n_states=3,
        n_actions=2,
        start=np.array([1.0, 0, 0]),
        offsets=np.arange(7),
        next_states=np.array([1, 0, 1, 2, 2, 2]),
        probabilities=np.ones(6),
        rewards=np.array([0.0, 0, 0, 1, 0, 0]),
        terminated=np.array([False, False, False, True, True, True]),
        reward_decay=0.1,
    )
    goals, features = np.array([False, False, True]), np.array([[5.0], [7.0]])
    return Task("lookalikes", table, 3, goals, np.array([1, 1, 0]), features)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.floats(0, 1))
def test_the_return_is_the_closed_form(p):
    result = sb.evaluate([[0.5, 0.5], [p, 1 - p]], lookalikes())
    on_second_step = on_third_step = p * (1 - p)  # the wasted step is either state's: p + (1 - p)
    assert result.expected_return == pytest.approx(0.8 * on_second_step + 0.7 * on_third_step)
    assert result.success_rate == pytest.approx(on_second_step + on_third_step)


def test_the_optimum_sees_the_hidden_state_and_the_floor_does_not():
    task = lookalikes()
    assert (task.optimum, task.floor) == pytest.approx((0.8, 1.5 / 4))
    clock = np.eye(2)[[[0, 0], [1, 1], [1, 1]]]
    assert sb.evaluate(clock, task).score == 100


def test_a_policy_has_a_row_for_each_observation():
    with pytest.raises(sb.BenchError, match="2 states and 2 actions"):
        sb.evaluate([0, 1, 0], lookalikes())


def test_the_environment_shows_observations_and_pays_less_with_time():
    env = sb.make_env(lookalikes())
    check_env(env, skip_render_check=True)
    assert env.reset(seed=0)[0] == 1
    steps = [env.step(action)[:3] for action in (1, 0, 1)]
    assert steps == [(1, 0, False), (1, 0, False), (0, pytest.approx(0.7), True)]
    assert not hasattr(env, "P")
    assert sb.evaluate(np.full((2, 2), 0.5), env).expected_return == pytest.approx(0.375)


def test_a_horizon_reaches_the_training_task_and_cannot_turn_rewards_negative():
    task = replace(lookalikes(), training=lookalikes())
    assert sb.make_task(task, 2).training.horizon == 2
    with pytest.raises(sb.BenchError, match="change sign"):
        sb.make_task(task, 11)


def test_a_dataset_needs_the_tasks_observations():
    task = lookalikes()
    data = sb.Dataset.from_episodes([episode([1, 1, 0], [0, 1], [0, 0.8])], 2, 2, horizon=3)
    data = replace(data, features=task.features, origin=Origin(task=task))
    assert sb.evaluate([0, 0], data).expected_return == 0
    with pytest.raises(sb.BenchError, match="observations of lookalikes"):
        sb.evaluate([0, 0], replace(data, features=task.features[::-1]))


def test_collecting_is_refused_with_the_reason():
    with pytest.raises(sb.BenchError, match="hides them"):
        sb.collect_dataset(lookalikes())
