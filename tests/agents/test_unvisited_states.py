import dataclasses
import tracemalloc

import numpy as np
import pytest

import simudice_bench as sb
from agent_support import BASELINES
from support import RandomMDP, episode, random_policy

TUNED = [*BASELINES, "simudice-tuned"]
NUMBERS = np.array([3, 40, 41, 9_000, 20_000, 77_777, 150_000, 199_998])


def fit(name, data, **parameters):
    return sb.make_agent(name, **parameters).fit(data, np.random.default_rng(0))


@pytest.fixture(scope="module")
def data():
    return sb.collect_dataset(RandomMDP(), behavior=random_policy(8, 3), episodes=40, horizon=6)


@pytest.fixture(scope="module")
def spread(data):
    moved = {"states": NUMBERS[data.states], "next_states": NUMBERS[data.next_states]}
    return dataclasses.replace(data.anonymous(), **moved, n_states=200_000)


def test_compact_undoes_the_spreading(data, spread):
    small, states = sb.compact(spread.altered(features=np.arange(200_000) * 2))
    assert small.checksum == data.checksum
    assert states.tolist() == NUMBERS.tolist() == (small.features // 2).tolist()


@pytest.mark.parametrize("name", [*TUNED, "simudice", "dyna-q", "q-learning", "plan-or-clone"])
def test_unvisited_states_change_nothing_and_take_one_table_of_memory(name, data, spread):
    expected = fit(name, data)
    tracemalloc.start()
    try:
        policy = fit(name, spread)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    np.testing.assert_array_equal(policy[NUMBERS], expected)
    np.testing.assert_allclose(policy.sum(axis=1), 1)
    assert peak < 1.5 * policy.nbytes


@pytest.mark.parametrize("n_states", [3, 50_000])
@pytest.mark.parametrize("name", TUNED)
@pytest.mark.parametrize(
    ("unseen", "expected"),
    [
        ("uniform", [0.25] * 4),
        ("frequent", [0.5, 0.3, 0.2, 0]),
        ("commonest", [1, 0, 0, 0]),
        ("harmless", [1 / 3, 1 / 3, 0, 1 / 3]),
    ],
)
def test_each_rule_for_states_without_data(name, n_states, unseen, expected):
    actions = [0] * 50 + [1] * 30 + [2] * 20
    pulls = [episode([0, 1], [action], [-10 if action == 2 else -1]) for action in actions]
    policy = fit(name, sb.Dataset.from_episodes(pulls, n_states, 4), unseen=unseen)
    np.testing.assert_allclose(policy[[1, -1]], [expected] * 2)
