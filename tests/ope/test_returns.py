"""Horizons, gamma 1, policies that change over time, and logged probabilities."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import simudice_bench as sb
from ope_support import logged
from support import episode, random_policy

NAMES = [name for name in sb.ope.ESTIMATORS if "neural" not in name]
WEIGHTED = ["importance-sampling", "weighted-importance-sampling", "doubly-robust"]


@cache
def task_of(seed):
    return sb.make_task(logged(seed)[0])


def changing_policy(horizon, seed=0):
    return np.array([random_policy(8, 3, seed + step) for step in range(horizon)])


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("gamma", "horizon", "expected"), [(1, None, 6), (1, 2, 3), (0.5, 2, 2)])
def test_returns_by_hand(name, gamma, horizon, expected):
    steps = episode([0, 1, 2, 3], [0, 0, 0], [1, 2, 3])
    data = sb.Dataset.from_episodes([steps] * 2, 4, 1, horizon=5)
    data = replace(data, propensities=np.ones(6))
    result = sb.ope.estimate(name, data, np.zeros(4, int), gamma, horizon)
    assert result.expected_return == pytest.approx(expected, rel=1e-3)
    total = sum(gamma**step for step in range(horizon or 5))
    assert result.value == pytest.approx(expected / total, rel=1e-3)
    assert result.interval() == pytest.approx(np.divide(result.return_interval(), total))
    assert result.caveats == ()


@pytest.mark.parametrize("name", NAMES)
def test_every_estimator_nears_the_exact_return_of_a_changing_policy(name):
    env, data = task_of(3), logged(3, episodes=4_000, horizon=40)[1]
    best, worst = (sb.greedy_policy(s * env.table.mean_rewards) for s in (1, -1))
    policy = (data.origin.behavior + np.array([worst, best, best, best])) / 2
    truth = sb.evaluate(policy, env, horizon=4).expected_return
    assert abs(truth - sb.evaluate(policy[::-1], env, horizon=4).expected_return) > 0.2
    result = sb.ope.estimate(name, data, policy, 1, 4)
    assert result.expected_return == pytest.approx(truth, abs=0.1)
    low, high = result.return_interval()
    assert low < truth < high < low + 0.6
    if result.ratios is not None:
        errors = np.abs(result.ratios - sb.ope.true_ratios(data, policy, 1, env, horizon=4))
        assert errors[data.states, data.actions].mean() < 0.08


@given(seed=st.integers(0, 9), horizon=st.integers(1, 12))
def test_the_true_value_at_gamma_1_is_the_score_s_return_for_each_step(seed, horizon):
    env, policy = task_of(seed % 2), changing_policy(horizon, seed)
    exact = sb.evaluate(policy, env, horizon).expected_return
    assert horizon * sb.ope.true_value(policy, env, 1, horizon) == pytest.approx(exact)


@pytest.mark.parametrize("name", sorted(set(NAMES) - {"gendice", "bestdice", "coindice"}))
def test_a_far_horizon_gives_the_discounted_value(name):
    question = logged()[1].sample(8), random_policy(8, 3), 0.5
    near, far = sb.ope.estimate(name, *question), sb.ope.estimate(name, *question, 60)
    assert not near.identified
    assert far.value == pytest.approx(near.value, abs=1e-3)
    assert far.uncovered == pytest.approx(near.uncovered)
    assert far.interval() == pytest.approx(near.interval(), abs=1e-3)


def test_uncovered_is_the_share_of_the_steps_that_are_lost():
    data = sb.Dataset.from_episodes([episode([0, 1, 2], [0, 0], [-2, 8])], 3, 2)
    question = data, [[1, 0], [0.75, 0.25], [1, 0]], 1, 4
    assert sb.ope.dualdice(*question).uncovered == pytest.approx(0.25 * 3 / 4)
    assert sb.ope.fitted_q(*question).expected_return == pytest.approx(-2 + 0.75 * 8)
    assert sb.ope.dualdice(*question).expected_return == pytest.approx(4 / (1 - 0.25 * 3 / 4))
    assert sb.ope.model_based(*question).expected_return == pytest.approx(-2 + 8)


def test_rare_actions_stand_in_for_unseen_ones():
    steps = [episode([0, 0], [0], [1])] * 3 + [episode([0, 0], [1], [5])]
    data = sb.Dataset.from_episodes(steps, 1, 3)
    assert sb.ope.model_based(data, [2], 1).expected_return == pytest.approx(0.25 * 1 + 0.75 * 5)


def test_a_state_that_was_only_reached_stands_for_the_one_before():
    data = sb.Dataset.from_episodes([episode([0, 1, 2], [0, 0], [1, 2], terminated=False)], 3, 1)
    assert sb.ope.model_based(data, [0, 0, 0], 1, 5).expected_return == pytest.approx(1 + 4 * 2)


@pytest.fixture(scope="module")
def bandit():
    """Each row has its own propensity, as if the behaviour had drifted."""
    rng = np.random.default_rng(0)
    states, chances = rng.integers(3, size=200), rng.uniform(0.2, 0.8, 200)
    actions = 1 * (rng.random(200) < chances)
    rewards = states * actions + rng.normal(size=200)
    rows = (episode([s, s], [a], [r]) for s, a, r in zip(states, actions, rewards, strict=True))
    data = sb.Dataset.from_episodes(rows, 3, 2)
    return replace(data, propensities=np.where(actions, chances, 1 - chances)), random_policy(3, 2)


def test_bandit_logs_give_the_textbook_values(bandit):
    data, policy = bandit
    states, actions, rewards = data.states, data.actions, data.rewards
    weights = policy[states, actions] / data.propensities
    folds, means = np.arange(200) % 2, np.zeros((2, 3, 2))
    for fold, state, action in np.ndindex(means.shape):
        others = (folds != fold) & (states == state) & (actions == action)
        means[fold, state, action] = rewards[others].mean()
    direct = (policy[states] * means[folds, states]).sum(axis=1)
    expected = [
        (weights * rewards).mean(),
        (weights * rewards).sum() / weights.sum(),
        (direct + weights * (rewards - means[folds, states, actions])).mean(),
    ]
    for gamma, horizon in (1, 1), (1, None), (0, None), (0.9, None):
        found = [sb.ope.estimate(name, *bandit, gamma, horizon) for name in WEIGHTED]
        assert [each.expected_return for each in found] == pytest.approx(expected)


def test_propensities_come_before_the_stored_table_and_after_the_argument(bandit):
    data, policy = bandit
    both = replace(data, origin=replace(data.origin, behavior=policy))
    expected = sb.ope.importance_sampling(data, policy, 0).value
    assert sb.ope.importance_sampling(both, policy, 0).value == expected
    on_policy = sb.ope.importance_sampling(both, policy, 0, behavior=policy)
    assert on_policy.value == pytest.approx(data.rewards.mean())


def test_an_estimated_behaviour_comes_from_the_counts_and_says_so(bandit):
    data, policy = bandit[0].anonymous(), bandit[1]
    result = sb.ope.importance_sampling(data, policy, 0, behavior="estimate")
    assert result.value == pytest.approx(sb.ope.fitted_q(data, policy, 0).value)
    assert "estimated from the data's counts" in result.caveats[0]
    with pytest.raises(sb.BenchError, match="a policy or 'estimate'"):
        sb.ope.importance_sampling(data, policy, behavior="guess")


def test_a_behaviour_may_change_over_time():
    data, behavior = logged()[1].anonymous(), changing_policy(25)
    known = replace(data, propensities=behavior[data.steps, data.states, data.actions])
    expected = sb.ope.stationary_ratios(known, behavior[0], 1, 3).value
    found = sb.ope.stationary_ratios(data, behavior[0], 1, 3, behavior=behavior).value
    assert found == pytest.approx(expected)
    with pytest.raises(sb.BenchError, match="behavior is not a valid policy"):
        sb.ope.stationary_ratios(data, behavior[0], 1, 3, behavior=behavior[:3])


def test_a_horizon_too_long_for_the_states_is_refused():
    data = sb.Dataset.from_episodes([episode([0, 1], [0], [1])], 1_000, 1)
    with pytest.raises(sb.BenchError, match="The horizon times the states is 100,000,000"):
        sb.ope.fitted_q(data, np.zeros(1_000, int), 1, 100_000)
