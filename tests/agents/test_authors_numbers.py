"""What the authors' own code returns on one small dataset, at gamma 0.9, for states 0 to 3.

docs/agents.md names each repository and commit, and says how its code was run.
"""

import numpy as np
import pytest

import simudice_bench as sb
from simudice_agents.visited import Visited
from support import episode

THIRD = 1 / 3


@pytest.fixture(scope="module")
def data():
    """Walks over four states; entering a fifth ends the episode. The largest reward is 1."""
    rng = np.random.default_rng(0)
    moves, pay = rng.random((4, 3, 5)).cumsum(axis=2), rng.random((5, 5))
    choices = (rng.random((4, 3)) ** 2 + 0.1).cumsum(axis=1)

    def draw(totals):
        return int(np.searchsorted(totals, rng.random() * totals[-1]))

    walks = []
    for _ in range(40):
        states, actions = [0], []
        while states[-1] != 4:
            actions.append(draw(choices[states[-1]]))
            states.append(draw(moves[states[-1], actions[-1]]))
        walks.append((states, actions, pay[states[:-1], states[1:]]))
    top = max(rewards.max() for _, _, rewards in walks)
    return sb.Dataset.from_episodes([episode(s, a, r / top) for s, a, r in walks], 5, 3)


POLICIES = {
    "value-iteration[gamma=0.9]": [[1, 0, 0], [1, 0, 0], [1, 0, 0], [0, 0, 1]],
    "spibb[gamma=0.9,threshold=5,variant=pi_b]": [
        [1, 0, 0],
        [0.0833, 0, 0.9167],
        [0, 0, 1],
        [0.6, 0.2, 0.2],
    ],
    "spibb[gamma=0.9,threshold=5,variant=pi_leq_b]": [
        [1, 0, 0],
        [0, 0, 1],
        [0, 0, 1],
        [0.6, 0.2, 0.2],
    ],
    "soft-spibb[gamma=0.9,epsilon=0.5,lower=False]": [
        [0.6692, 0.3092, 0.0216],
        [0.0889, 0.2739, 0.6371],
        [0.6999, 0, 0.3001],
        [0.4799, 0.2165, 0.3036],
    ],
    "soft-spibb[gamma=0.9,epsilon=0.3,lower=True]": [
        [0.7426, 0.2574, 0],
        [0.0833, 0.2339, 0.6827],
        [0.7523, 0, 0.2477],
        [0.481, 0.2, 0.319],
    ],
    "morel[gamma=0.9,threshold=5,penalty=0]": [[1, 0, 0], [0, 0, 1], [0, 0, 1], [1, 0, 0]],
    "optidice[gamma=0.9,strength=1,absorbing=True,avoided=greedy]": [
        [1, 0, 0],
        [0.462, 0, 0.538],
        [1, 0, 0],
        [0, 0, 1],
    ],
    "optidice[gamma=0.9,alpha=1,absorbing=True,avoided=greedy]": [
        [0.2778, 0.2613, 0.461],
        [0.1102, 0.353, 0.5368],
        [0.4448, 0, 0.5552],
        [0.4517, 0.1912, 0.3572],
    ],
}
# Told that the behaviour was uniform, so that it takes the unseen pair (2, 1) too.
GIVEN_THE_BEHAVIOR = {
    "spibb[gamma=0.9,threshold=5,variant=pi_b]": [
        [1, 0, 0],
        [THIRD, 0, 0.6667],
        [0, THIRD, 0.6667],
        [THIRD] * 3,
    ],
    "spibb[gamma=0.9,threshold=5,variant=pi_leq_b]": [[1, 0, 0], [0, 0, 1], [0, 0, 1], [THIRD] * 3],
    "soft-spibb[gamma=0.9,epsilon=0.5,lower=False]": [
        [0.7574, 0.2426, 0],
        [0.3387, 0.1148, 0.5464],
        [0.5869, THIRD, 0.0797],
        [0.2172, 0.3493, 0.4335],
    ],
}


@pytest.mark.parametrize("spec", POLICIES)
def test_policies(data, spec):
    policy = sb.make_agent(spec).fit(data, np.random.default_rng(0))
    np.testing.assert_allclose(policy[:4], POLICIES[spec], atol=1e-4)


@pytest.mark.parametrize("spec", GIVEN_THE_BEHAVIOR)
def test_policies_given_the_behaviour(data, spec):
    policy = sb.make_agent(spec).improve(sb.empirical_model(data), np.full((5, 3), THIRD), 0.0)
    np.testing.assert_allclose(policy[:4], GIVEN_THE_BEHAVIOR[spec], atol=1e-4)


def test_iql_is_where_its_authors_three_losses_settle(data):
    theirs = [
        [0.522, 0.2113, 0.2668],
        [0.4333, 0.0023, 0.5644],
        [0.5554, 0.0006, 0.4441],
        [0.0004, 0.0009, 0.9986],
    ]
    agent = sb.make_agent("iql", gamma=0.9, expectile=0.8, temperature=0.02)
    np.testing.assert_allclose(agent.actor(Visited(data))[:4], theirs, atol=1e-3)


def test_cql_is_where_its_authors_loss_settles(data):
    # Their quantile loss, with one quantile, is half of ours: this is their min_q_weight of 0.1.
    theirs = [
        [0.906, 0.8004, 0.8336],
        [1.3967, 1.1008, 1.6779],
        [1.1957, -np.inf, 1.1581],
        [1.1354, 1.1796, 1.7911],
    ]
    q = sb.make_agent("cql", gamma=0.9, alpha=0.2).q_values(Visited(data))
    np.testing.assert_allclose(q[:4], theirs, atol=2e-4)


def test_optidice_takes_the_models_best_action_in_a_state_that_its_occupancy_avoids():
    # From state 1, the rare action leads to the best return, by way of another rare action.
    detours = [episode([0, 1, 3], [1, 0], [0, 0.05])] * 3
    detours += [episode([0, 1, 2, 3], [1, 1, a], [0, 0, 0.1 if a else -0.1]) for a in (0, 0, 0, 1)]
    data = sb.Dataset.from_episodes([*detours, *[episode([0, 3], [0], [1])] * 9], 4, 2)
    agent = sb.make_agent("optidice", gamma=0.9, alpha=0.25, avoided="greedy")
    policy = agent.fit(data, np.random.default_rng(0))
    np.testing.assert_allclose(policy[:3], [[1, 0], [0, 1], [0, 1]], atol=1e-3)
