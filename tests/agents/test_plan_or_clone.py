"""What the whole agent does. Its parts are in test_plan_or_clone_parts.py."""

import numpy as np
import pytest

import simudice_bench as sb
from support import episode


def fit(data, name="plan-or-clone", **parameters):
    return sb.make_agent(name, **parameters).fit(data.anonymous(), np.random.default_rng(0))


def world(family, behavior, episodes, seed=3000):
    return sb.load_dataset(f"simudice/{family}/{behavior}-v0", seed=seed).sample(episodes)


def gamble(copies):
    """The behaviour's favourite wins half of the time, and the other action two thirds."""
    outcomes = [(0, 1)] * 6 + [(0, 0)] * 6 + [(1, 1)] * 2 + [(1, 0)]
    episodes = [episode([0, 1 + won], [action], [won]) for action, won in outcomes]
    return sb.Dataset.from_episodes(episodes * copies, 3, 2)


def noisy_bandit(copies):
    """As `gamble`, but only the reward is random: 0 ± 2 for the favourite, and 0.5 ± 2."""
    undo_priors = [(0, -2), (0, 2)] * 6 + [(1, -1.5), (1, 2.5)]
    return sb.Dataset.from_episodes(
        [episode([0, 1], [a], [r]) for a, r in undo_priors] * copies, 2, 2
    )


@pytest.mark.parametrize("make", [gamble, noisy_bandit])
def test_it_follows_the_behaviour_until_the_evidence_outweighs_it(make):
    assert fit(make(1))[0, 0] > 0.95
    assert fit(make(200))[0, 1] > 0.99


@pytest.mark.parametrize("parameters", [{"caution": 0}, {"doubt": 1e6}])
def test_it_can_be_told_to_ignore_the_behaviour(parameters):
    assert fit(noisy_bandit(1), sharpness=1e4, **parameters)[0, 1] > 0.99


def test_one_step_is_evidence_enough_where_nothing_is_random():
    usual, shortcut = (
        episode(range(31), [0] * 30, [-1] * 30),
        episode([0, 2], [1], [-1], terminated=False),
    )
    assert fit(sb.Dataset.from_episodes([usual] * 50 + [shortcut], 31, 2))[0, 1] > 0.99


def test_it_tries_every_untried_way_out_of_a_known_loop():
    stuck = episode([0] * 21, [0] * 20, [-1] * 20, terminated=False)
    elsewhere = [episode([state, 5], [a], [-1]) for state in (1, 2, 3, 4) for a in (0, 1, 2)]
    data = sb.Dataset.from_episodes([stuck, *elsewhere], 6, 3)
    assert fit(data, caution=0)[0, 1:].min() > 0.3


def test_an_unseen_state_wanders_over_the_actions_that_were_cheap_elsewhere():
    steps = [episode([s, 9], [a], [[-1, -1, -10][a]]) for s in range(8) for a in range(3)]
    policy = fit(sb.Dataset.from_episodes(steps, 10, 3))
    np.testing.assert_allclose(policy[8], [0.5, 0.5, 0], atol=1e-6)


def test_one_lucky_step_among_many_actions_does_not_beat_a_proven_one():
    """Twenty-four actions win half of the time, and the one tried as often wins 70%."""
    rng, steps = np.random.default_rng(0), []
    for state in range(10):
        tries = [(0, 0.7, 300), (1, 0.5, 300), *((action, 0.5, 2) for action in range(2, 25))]
        for action, chance, count in tries:
            wins = rng.random(count) < chance
            steps += [episode([state, 10 + won], [action], [float(won)]) for won in wins]
    data = sb.Dataset.from_episodes(steps, 12, 25)
    assert fit(data)[:10, 0].min() > 0.99


def relabelled_fit(data, seed, **parameters):
    """Fit on shuffled state and action numbers, and translate the policy back."""
    rng = np.random.default_rng(seed)
    states, actions = rng.permutation(data.n_states), rng.permutation(data.n_actions)
    shuffled = data.anonymous().altered(
        states=states[data.states],
        actions=actions[data.actions],
        next_states=states[data.next_states],
    )
    return fit(shuffled, **parameters)[np.ix_(states, actions)]


@pytest.mark.parametrize("family", ["hanoi", "repair", "rally"])
def test_relabelling_leaves_the_score_as_it_was(family):
    data = world(family, "mixture", 100)
    score = sb.evaluate(fit(data), data).score
    assert score > 30
    assert sb.evaluate(relabelled_fit(data, 0), data).score == pytest.approx(score, abs=0.1)


def test_relabelling_moves_the_score_no_more_than_the_sampler_does():
    data = world("switches", "mixture", 500)
    score = sb.evaluate(fit(data), data).score
    relabelled = [sb.evaluate(relabelled_fit(data, seed), data).score for seed in range(3)]
    assert score > 70
    assert np.mean(relabelled) == pytest.approx(score, abs=3)


def test_it_beats_both_cloning_and_planning_on_new_worlds():
    names, scores = ("plan-or-clone", "bc", "value-iteration"), []
    for dataset_id in sb.SUITES["tuning"]:
        data = sb.load_dataset(dataset_id, seed=3000).sample(50)
        scores.append([sb.evaluate(fit(data, name), data).score for name in names])
    ours, cloning, planning = np.mean(scores, axis=0)
    assert ours > max(cloning, planning) + 5
