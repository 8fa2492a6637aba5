"""The flat arrays, the checks on their way in, and the model counted from them."""

import subprocess
import sys
from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import simudice_bench as sb
from simudice_bench.data import checks
from support import episode


@st.composite
def episodes(draw):
    steps = draw(st.integers(1, 6))

    def column(values, size=steps):
        return draw(st.lists(values, min_size=size, max_size=size))

    observations, actions = column(st.integers(0, 3), steps + 1), column(st.integers(0, 1))
    return episode(observations, actions, column(st.integers(-3, 3)), draw(st.booleans()))


episode_lists = st.lists(episodes(), min_size=1, max_size=6)


@pytest.fixture
def data():
    first = episode([0, 1, 2, 3], [0, 1, 0], [1, 2, 3], terminated=False)
    return sb.Dataset.from_episodes([first, episode([4, 5, 6], [1, 1], [4, 5])], 7, 2)


def test_the_derived_columns(data):
    assert data.episode_ids.tolist() == [0, 0, 0, 1, 1]
    assert data.steps.tolist() == [0, 1, 2, 0, 1]
    assert data.initial_states.tolist() == [0, 4]
    assert data.episode_returns.tolist() == [6, 9]


def test_a_dataset_needs_nothing_slower_to_import_than_numpy():
    code = (
        "import sys; from simudice_bench.data.dataset import Dataset; "
        "print({'gymnasium', 'h5py', 'minari', 'numba', 'pandas', 'scipy'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_an_episode_that_just_stops_counts_as_truncated():
    data = sb.Dataset.from_episodes([sb.Episode([0, 1, 0], [0, 0], [0, 0], [0, 0], [0, 0])], 2, 1)
    assert (data.terminated.tolist(), data.truncated.tolist()) == ([0, 0], [0, 1])


@given(episode_lists)
def test_episodes_survive_flattening(given_episodes):
    data = sb.Dataset.from_episodes(given_episodes, 4, 2)
    np.testing.assert_equal(list(data.episodes()), given_episodes)


def test_large_numbers_survive_storing(store):
    wide = [episode([30_000, 3, 256], [300, 0], [0.1, -2]), episode([5, 0], [1], [1], False)]
    data = sb.Dataset.from_episodes(wide, 30_001, 301, 9)
    data.save("me/wide-v0")
    assert sb.load_dataset("me/wide-v0").checksum == data.checksum


def test_a_smaller_sample_is_a_prefix_of_whole_episodes():
    numbered = [episode([i] * (i % 3 + 2), [0] * (i % 3 + 1), [i] * (i % 3 + 1)) for i in range(30)]
    data = sb.Dataset.from_episodes(numbered, 30, 1)
    order = data.sample(30, seed=4).initial_states.tolist()
    assert sorted(order) == list(range(30))
    assert order != data.sample(30, seed=5).initial_states.tolist()
    np.testing.assert_equal(
        list(data.sample(7, seed=4).episodes()), [numbered[i] for i in order[:7]]
    )


@pytest.mark.parametrize(("size", "seed"), [(0, 0), (3, 0), (1.5, 0), (1, -1)])
def test_bad_samples(data, size, seed):
    with pytest.raises(sb.BenchError):
        data.sample(size, seed)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (episode([0], [], []), "has no steps"),
        (episode([0, 1], [0], [0, 0]), "as many rewards"),
        (episode([0, 1, 1, 1], [0], [0]), "lengths differ"),
        (episode([-1, 1], [0], [0]), "state -1 is out of range"),
        (episode([0, 0.5], [0], [0]), "next state 0.5 is out of range"),
        (episode([0, 1], [np.nan], [0]), "action nan is out of range"),
        (episode([0, 1], [0], [np.inf]), "reward is inf"),
        (episode([0, 1], [0], ["1"]), "rewards must hold one number a step"),
        (episode([[0, 1], [1, 0]], [0], [0]), "observations must hold one number a step"),
        (episode([[0, 1], [1]], [0], [0]), "one number a step"),
        (sb.Episode([0, 1], [0], [0], [2], [0]), "`terminated` is 2"),
        (([0, 1], [0], [0]), "an Episode"),
    ],
)
def test_bad_episodes_are_named(bad, cause):
    with pytest.raises(sb.BenchError, match=f"episode 1.*{cause}"):
        sb.Dataset.from_episodes([episode([0, 1], [0], [0]), bad], 2, 1)


def test_an_endless_supply_of_episodes_stops_at_the_limit(monkeypatch):
    monkeypatch.setattr(checks, "MAX_STEPS", 10)
    with pytest.raises(sb.BenchError, match="is 11, past the limit of 10"):
        sb.Dataset.from_episodes(iter(lambda: ([0, 1], [0], [0], [1], [0]), None), 2, 1)


def test_spaces_past_the_limit():
    with pytest.raises(sb.BenchError, match="past the limit"):
        sb.Dataset.from_episodes([episode([0, 1], [0], [0])], 10**9, 10**9)


@given(episode_lists)
def test_the_empirical_model_against_plain_counting(given_episodes):
    data = sb.Dataset.from_episodes(given_episodes, 4, 2)
    model = sb.empirical_model(data)
    pairs = (data.states * 2 + data.actions).tolist()
    visits, rewards = Counter(pairs), defaultdict(list)
    for *key, reward in zip(pairs, data.next_states, data.terminated, data.rewards, strict=True):
        rewards[tuple(key)].append(reward)
    outcomes = list(zip(model.pairs, model.next_states, model.terminated, strict=True))
    assert sorted(outcomes) == sorted(rewards)
    assert model.counts.ravel().tolist() == [visits[pair] for pair in range(8)]
    assert model.outcome_counts.tolist() == [len(rewards[key]) for key in outcomes]
    assert model.probabilities == pytest.approx([len(rewards[k]) / visits[k[0]] for k in outcomes])
    assert model.rewards == pytest.approx([np.mean(rewards[key]) for key in outcomes])
    starts = [each.observations[0] for each in given_episodes]
    assert model.start == pytest.approx([starts.count(s) / len(starts) for s in range(4)])
