import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import dirichlet_multinomial

import simudice_bench as sb
from simudice_agents.plan_or_clone.action_noise import could_be_action_noise
from simudice_agents.plan_or_clone.behavior import (
    MAX_TRUST,
    MIN_TRUST,
    likeliest_concentration,
    preferences,
    trust,
)
from simudice_agents.plan_or_clone.beliefs import _log_likelihoods, infer_beliefs, weigh_prior
from simudice_agents.plan_or_clone.graph import build_graph
from simudice_agents.plan_or_clone.rewards import fit_rewards, guess_untried, noise_variances
from simudice_agents.plan_or_clone.unseen_outcomes import fit_weights
from simudice_agents.plan_or_clone.values import PosteriorModel
from simudice_agents.visited import Visited
from support import episode


def graph_of(steps, n_states, n_actions, terminated=False):
    """`steps` are (state, action, reward, next state)."""
    episodes = [episode([s, end], [a], [r], terminated=terminated) for s, a, r, end in steps]
    return build_graph(Visited(sb.Dataset.from_episodes(episodes, n_states, n_actions)))


def rewards_of(graph):
    return fit_rewards(graph, guess_untried(graph, float(np.median(graph.rewards)), 1.0))


def beliefs_of(graph, share=True):
    return infer_beliefs(graph, rewards_of(graph), share, np.random.default_rng(0))


def logged(family, episodes):
    return sb.load_dataset(f"simudice/{family}/mixture-v0", seed=3000).sample(episodes)


def test_the_graph_keeps_visited_states_and_tells_an_ending_from_an_arrival():
    episodes = [episode([7, 3, 7], [0, 1], [1, 5]), episode([7, 3], [0], [3], terminated=False)]
    graph = build_graph(Visited(sb.Dataset.from_episodes(episodes, 9, 2)))
    assert (graph.states.tolist(), graph.n_nodes) == ([3, 7], 3)
    assert (graph.sources.tolist(), graph.targets.tolist()) == ([0, 1], [2, 0])
    assert graph.counts.tolist() == [[0, 1], [2, 0]]
    assert (graph.rewards.tolist(), graph.scatter.tolist()) == ([5, 2], [[0, 0], [2, 0]])


@pytest.mark.parametrize("concentration", [0.1, 1, 10])
def test_the_behaviours_concentration_is_recovered(concentration):
    rng = np.random.default_rng(0)
    counts = rng.multinomial(100, rng.dirichlet(np.full(4, concentration), 500))
    assert likeliest_concentration(counts) == pytest.approx(concentration, rel=0.35)


def test_preferences_are_scaled_log_ratios_and_vanish_without_visits():
    counts = np.array([[30.0, 10], [0, 0]])
    c = likeliest_concentration(counts)
    expected = [[0, np.log((10 + c) / (30 + c)) * np.sqrt(c + 0.5)], [0, 0]]
    np.testing.assert_allclose(preferences(counts, 1e-12), expected, atol=1e-9)


@pytest.mark.parametrize(("knows", "expected"), [(1, MAX_TRUST), (0, MIN_TRUST), (-1, MIN_TRUST)])
def test_trust_follows_how_well_the_preferences_predict_the_values(knows, expected):
    preference, luck = np.random.default_rng(0).normal(size=(2, 500, 4))
    ones = np.ones(preference.shape)
    assert trust(preference, knows * preference + luck / 10, 0 * ones, ones, 0 * ones) == expected


def test_trust_is_as_expected_where_no_state_has_two_tried_actions():
    counts, q = np.array([[5.0, 0], [0, 3]]), np.array([[1.0, 0], [2, 9]])
    assert trust(counts - 5, q, q, counts, 0 * q) == pytest.approx(1)


def test_the_guess_at_an_untried_reward():
    steps = [(0, 0, -1, 4), (1, 0, -1, 4), (2, 0, -4, 4), (3, 1, 20, 4)]
    guess = guess_untried(graph_of(steps, 5, 2), typical=-1, scale=20)
    np.testing.assert_allclose(guess.means, [-2, -20])  # one prize says nothing of other states
    np.testing.assert_allclose(guess.variances, [(19 / 4) ** 2, 19**2])


def test_exact_rewards_stay_as_they_are():
    graph = build_graph(Visited(logged("racetrack", 50)))
    rewards = rewards_of(graph)
    np.testing.assert_array_equal(rewards.outcomes, graph.rewards)
    assert not rewards.variances[graph.counts > 0].any()


def test_noisy_rewards_borrow_from_their_state_and_their_action():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(30, 1)) + rng.normal(size=6)
    steps = [(s, a, r + 2 * rng.normal(), 30) for (s, a), r in np.ndenumerate(truth) for _ in "ab"]
    graph = graph_of(steps, 31, 6)
    assert noise_variances(graph)[:30].mean() == pytest.approx(4, rel=0.25)
    errors = [np.std(each - truth.ravel()) for each in (rewards_of(graph).outcomes, graph.rewards)]
    assert errors[0] < 0.55 * errors[1]


def test_one_noisy_action_does_not_make_the_others_noisy():
    steps = [(0, 0, reward, 1) for reward in (-10, 10) * 500] + [(0, 1, 0, 1)] * 1000
    risky, safe = noise_variances(graph_of(steps, 2, 2))[0]
    assert risky == pytest.approx(100, rel=0.01)
    assert safe < 0.3


@pytest.mark.parametrize(
    ("kind", "landing"),
    [
        (0, lambda s, a: (s + 1) % 40),
        (1, lambda s, a: s),
        (2, lambda s, a: (s + a) % 4),
        (3, lambda s, a: 40 + 4 * s + a),
    ],
    ids=["the state's link", "staying put", "anywhere", "lost"],
)
def test_the_kind_of_unseen_outcome_is_learned(kind, landing):
    steps = [(s, a, 0, landing(s, a)) for s in range(40) for a in range(4)]
    weights, _ = fit_weights(graph_of(steps, 200, 4))
    assert weights[kind] > 0.9


@pytest.mark.parametrize("hits", [[1, 2, 4], [30, 1, 500]])
def test_the_likelihood_of_a_strength_is_scipys(hits):
    hits, chances, strengths = np.array(hits, float), np.array([0.2, 0.3, 0.5]), np.array([0.3, 40])
    logs = _log_likelihoods(np.zeros(3, int), hits, chances, hits.sum(keepdims=True), strengths)[0]
    expected = [
        dirichlet_multinomial.logpmf(hits, each * chances, hits.sum()) for each in strengths
    ]
    assert logs[1] - logs[0] == pytest.approx(expected[1] - expected[0])


def test_certain_and_random_pairs_get_their_own_strengths():
    steps = [(s, a, 0, end * a) for s in range(30) for a in (0, 1) for end in range(10)]
    graph = graph_of(steps, 30, 2, terminated=True)
    shares, _ = weigh_prior(graph, np.full(len(graph.pairs), 0.1))
    assert shares[:, 0].max() < 0.01
    assert shares[:, 1].min() > 0.9


def test_data_without_a_repeat_is_not_taken_to_be_deterministic():
    def share_of_the_prior(repeats):
        graph = graph_of([(s, 0, 0, s + 1) for s in range(20)] * repeats, 21, 1)
        return beliefs_of(graph).unseen_chances[0, 0]

    assert share_of_the_prior(1) > 0.3
    assert share_of_the_prior(2) < 0.01


@pytest.mark.parametrize(
    ("family", "expected"),
    [("switches", True), ("racetrack", True), ("hanoi", False), ("workshop", False)],
)
def test_noise_is_shared_only_where_actions_misfire(family, expected):
    assert could_be_action_noise(build_graph(Visited(logged(family, 100)))) == expected


def test_sharing_the_noise_brings_the_model_nearer_the_truth():
    data = logged("switches", 200)
    graph, table = build_graph(Visited(data)), sb.make_task(data).table
    n_states, n_actions = data.n_states, data.n_actions
    truth, numbers = np.zeros((n_states * n_actions, n_states + 1)), graph.states
    ends = np.where(table.terminated, n_states, table.next_states)
    np.add.at(truth, (table.pairs, ends), table.probabilities)
    nodes = np.append(numbers, np.full(graph.n_nodes - len(numbers), n_states))

    def error(beliefs):
        states, actions = np.divmod(beliefs.pairs, n_actions)
        model = np.zeros(truth.shape)
        places = numbers[states] * n_actions + actions, nodes[graph.targets[beliefs.links]]
        np.add.at(model, places, beliefs.chances)
        return np.abs(model - truth).reshape(n_states, -1)[numbers].mean()

    assert error(beliefs_of(graph)) < 0.75 * error(beliefs_of(graph, share=False))


STEPS = st.tuples(st.integers(0, 4), st.integers(0, 2), st.integers(-3, 3), st.integers(0, 5))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(STEPS, min_size=1, max_size=25), st.booleans(), st.booleans())
def test_beliefs_are_distributions_and_both_backups_agree(steps, share, terminated):
    graph = graph_of(steps, 6, 3, terminated)
    beliefs, n = beliefs_of(graph, share), len(graph.states)
    unseen = beliefs.unseen
    known = np.bincount(beliefs.pairs, beliefs.chances, 3 * n)
    np.testing.assert_allclose(known + beliefs.unseen_chances.ravel(), 1)
    linked = np.bincount(graph.sources, unseen.links, n)
    np.testing.assert_allclose(linked + unseen.stay + unseen.anywhere + unseen.lost, 1)

    world = PosteriorModel(graph, beliefs, rewards_of(graph), gamma=0.8, lost=-2.0)
    policy = np.random.default_rng(0).dirichlet(np.ones(3), n)
    values = world.evaluate(policy, -policy, world.first_values(), 200, 0.0)
    q, variances = world.action_values(values)
    np.testing.assert_allclose((policy * (q - policy)).sum(axis=1), values[:n], atol=1e-6)
    assert variances.min() >= 0
