import dataclasses

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text.frozen_lake import generate_random_map

import simudice_bench as sb
from simudice_agents.beliefs import infer_beliefs
from simudice_agents.plan_or_clone import World, favorites
from simudice_agents.surprises import guess_surprise
from support import RandomMDP, episode, random_policy


def fit(data, name="plan-or-clone", **parameters):
    return sb.make_agent(name, **parameters).fit(data.anonymous(), np.random.default_rng(0))


def beliefs_of(data, share=True):
    model = sb.empirical_model(data)
    return infer_beliefs(model, np.zeros(data.n_actions), share, np.random.default_rng(0))


def gamble(copies):
    """The behaviour's favourite wins half of the time, and the other action two thirds."""
    outcomes = [(0, 1)] * 6 + [(0, 0)] * 6 + [(1, 1)] * 2 + [(1, 0)]
    episodes = [episode([0, 1 + won], [action], [won]) for action, won in outcomes]
    return sb.Dataset.from_episodes(episodes * copies, 3, 2)


def test_it_follows_the_behaviour_until_the_evidence_outweighs_it():
    assert fit(gamble(1))[0, 0] > 0.99
    assert fit(gamble(200))[0, 1] > 0.99


def test_one_step_is_evidence_enough_where_nothing_is_random():
    episodes = [episode([0, 1, 2], [0, 0], [-1, -1])] * 50 + [episode([0, 2], [1], [-1])]
    assert fit(sb.Dataset.from_episodes(episodes, 3, 2))[0, 1] > 0.99


def test_it_tries_every_untried_way_out_of_a_known_loop():
    stuck = episode([0] * 21, [0] * 20, [-1] * 20, terminated=False)
    elsewhere = [episode([state, 5], [a], [-1]) for state in (1, 2, 3, 4) for a in (0, 1, 2)]
    data = sb.Dataset.from_episodes([stuck, *elsewhere], 6, 3)
    np.testing.assert_allclose(fit(data, doubt=1e6)[0, 1:], 0.4, atol=0.1)


def test_an_unseen_state_wanders_over_the_actions_that_were_cheap_elsewhere():
    steps = [episode([s, 9], [a], [[-1, -1, -10][a]]) for s in range(8) for a in range(3)]
    policy = fit(sb.Dataset.from_episodes(steps, 10, 3))
    np.testing.assert_allclose(policy[8], [0.5, 0.5, 0], atol=1e-6)


def test_the_guess_at_a_surprise():
    steps = [episode([s, 4], [0], [reward]) for s, reward in enumerate([-1, -1, -4])]
    data = sb.Dataset.from_episodes([*steps, episode([3, 4], [1], [20])], 5, 2)
    guess = guess_surprise(data, sb.empirical_model(data), 0.9)
    np.testing.assert_allclose(guess.rewards, [-2, -20])  # one prize says nothing of other states
    np.testing.assert_allclose(guess.reward_variances, [(19 / 4) ** 2, 19**2])
    assert guess.lost_value == pytest.approx(-1 / (1 - 0.9) + 0.2)


def test_favourites_by_bayes_rule():
    # Many states pin epsilon at 0.4, so each visit multiplies an action's odds by 0.8 / 0.2.
    counts = np.array([[800, 200], [200, 800]] * 50 + [[1, 0], [1, 3], [0, 0]])
    expected = [[4 / 5, 1 / 5], [1 / 17, 16 / 17], [1 / 2, 1 / 2]]
    np.testing.assert_allclose(favorites(counts)[-3:], expected, atol=2e-3)


def test_sharing_the_noise_brings_the_model_nearer_the_truth():
    data = sb.collect_dataset("frozenlake8x8-slippery", epsilon=0.7, episodes=40, seed=3000)
    table, visited = sb.make_task("frozenlake8x8-slippery").table, np.unique(data.states)

    def dense(pairs, targets, chances):
        return np.bincount(pairs * 65 + targets, chances, 256 * 65).reshape(64, 4, 65)[visited]

    truth = dense(
        table.pairs, np.where(table.terminated, 64, table.next_states), table.probabilities
    )
    shared, alone = (
        np.abs(dense(each.pairs, each.targets, each.chances) - truth).mean()
        for each in (beliefs_of(data), beliefs_of(data, share=False))
    )
    assert shared < 0.5 * alone


def test_noise_is_not_shared_where_each_action_has_outcomes_of_its_own():
    data = sb.collect_dataset(RandomMDP(), behavior=random_policy(8, 3), episodes=50, seed=3000)
    np.testing.assert_array_equal(fit(data), fit(data, share_noise=False))


@pytest.mark.parametrize("share", [False, True])
def test_beliefs_are_distributions_and_both_backups_agree(share):
    policy = random_policy(16, 4)
    data = sb.collect_dataset("frozenlake-slippery", behavior=policy, episodes=10, seed=3000)
    model, beliefs = sb.empirical_model(data), beliefs_of(data, share)
    totals = np.bincount(beliefs.pairs, beliefs.chances, 64) + beliefs.surprises.ravel()
    np.testing.assert_allclose(totals, 1)
    world = World(beliefs, guess_surprise(data, model, 0.8), 0.8)
    values = world.evaluate(policy, np.zeros(17), 200)
    np.testing.assert_allclose((policy * world.action_values(values)[0]).sum(axis=1), values[:-1])


def relabelled_fit(data, seed):
    """Fit on shuffled state and action numbers, and translate the policy back."""
    rng = np.random.default_rng(seed)
    states, actions = rng.permutation(data.n_states), rng.permutation(data.n_actions)
    shuffled = dataclasses.replace(
        data,
        states=states[data.states],
        actions=actions[data.actions],
        next_states=states[data.next_states],
    )
    return fit(shuffled)[np.ix_(states, actions)]


@pytest.mark.parametrize("env", ["taxi", "frozenlake", "cliffwalking"])
def test_relabelling_leaves_the_score_as_it_was(env):
    data = sb.collect_dataset(env, epsilon=0.7, episodes=20, seed=3000)
    score = sb.evaluate(fit(data), env).score
    assert score > 50
    assert sb.evaluate(relabelled_fit(data, 0), env).score == pytest.approx(score, abs=0.01)


@pytest.mark.parametrize("env", ["taxi-rainy", "frozenlake8x8-slippery", "cliffwalking-slippery"])
def test_relabelling_moves_the_score_no_more_than_the_sampler_does(env):
    data = sb.collect_dataset(env, epsilon=0.4, episodes=100, seed=3000)
    score = sb.evaluate(fit(data), env).score
    relabelled = [sb.evaluate(relabelled_fit(data, seed), env).score for seed in range(3)]
    assert score > 70
    assert np.mean(relabelled) == pytest.approx(score, abs=3)


def random_lake(seed, **options):
    return gym.make("FrozenLake-v1", desc=generate_random_map(5, 0.85, seed), **options)


@pytest.mark.parametrize(
    "make",
    [
        lambda seed: random_lake(seed, is_slippery=False),
        lambda seed: random_lake(seed, success_rate=0.7),
        lambda seed: RandomMDP(20, 4, seed, ending=0.03),
    ],
    ids=["lakes", "slippery lakes", "random MDPs"],
)
def test_it_keeps_up_where_it_was_not_tuned(make):
    scores = []
    for seed in range(3000, 3004):
        task = sb.make_task(env := make(seed))
        logged = sb.collect_dataset(env, epsilon=0.5, episodes=50, seed=seed)
        for data in (logged.sample(5), logged.sample(15), logged):
            names = "plan-or-clone", "bc", "value-iteration"
            scores.append([sb.evaluate(fit(data, name), task).score for name in names])
    ours, cloning, planning = np.mean(scores, axis=0)
    assert ours >= max(cloning, planning) - 2
