"""What the baselines and plan-or-clone must all cope with."""

import dataclasses
import tracemalloc

import numpy as np
import pytest

import simudice_bench as sb
from agent_support import BASELINES
from support import episode

AGENTS = [*BASELINES, "plan-or-clone"]
pytestmark = pytest.mark.parametrize("name", AGENTS)


def wandering(n_states, n_actions, steps, reward=1.0, horizon=100):
    rng = np.random.default_rng(0)
    states, actions = rng.integers(n_states, size=steps + 1), rng.integers(n_actions, size=steps)
    walk = episode(states, actions, reward * rng.normal(size=steps), terminated=False)
    return sb.Dataset.from_episodes([walk], n_states, n_actions, horizon)


def checked_fit(name, data):
    policy = sb.make_agent(name).fit(data, np.random.default_rng(0))
    assert policy.shape == (data.n_states, data.n_actions)
    assert policy.min() >= 0
    np.testing.assert_allclose(policy.sum(axis=1), 1)
    return policy


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    "shape",
    [(3, 2, 1), (1, 1, 5), (4, 1, 30), (1, 3, 30), (4, 3, 60, 0.0), (4, 3, 60, 1e12)],
    ids=["one step", "one pair", "one action", "one state", "zero rewards", "huge rewards"],
)
def test_degenerate_data(name, shape):
    checked_fit(name, wandering(*shape))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("horizon", [1, 100_000])
def test_an_episode_of_any_length_against_the_horizon(name, horizon):
    checked_fit(name, wandering(4, 3, 500, horizon=horizon))


def test_memory_is_far_below_states_squared(name):
    checked_fit(name, wandering(20, 50, 2_000))  # compiling stays out of the measurement
    data = wandering(10_000, 50, 5_000)
    tracemalloc.start()
    try:
        checked_fit(name, data)
        assert tracemalloc.get_traced_memory()[1] < 10_000**2
    finally:
        tracemalloc.stop()


def test_the_unit_of_reward_does_not_matter(name):
    usual, scaled = (checked_fit(name, wandering(6, 3, 80, unit)) for unit in (1.0, 1024.0))
    np.testing.assert_allclose(usual, scaled, atol=1e-6)


@pytest.mark.parametrize("value", [-1, float("nan"), "high"])
def test_bad_parameters_are_refused(name, value):
    for field in dataclasses.fields(sb.make_agent(name)):
        with pytest.raises(sb.BenchError, match=field.name):
            sb.make_agent(name, **{field.name: value})
