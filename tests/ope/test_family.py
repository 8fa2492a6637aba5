"""The closed forms of the DICE family, against its saddle problem solved as it is written."""

import numpy as np
import pytest
from scipy.optimize import nnls

import simudice_bench as sb
from ope_support import logged
from support import random_policy

# dice_rl's primal and dual regularizers, and 1 - zero_reward. Both keep lambda and zeta >= 0.
SETTINGS = {"gendice": (1, 0, 0), "bestdice": (0, 1, 1)}
RIDGE = 1e-8


def saddle_ratios(data, policy, gamma, horizon, primal, dual, reward):
    """Minimise over nu in closed form, and maximise over zeta >= 0 as least squares."""
    model, layers = sb.empirical_model(data), horizon or 1
    seen, size = np.flatnonzero(model.seen), policy.size
    step = np.zeros((size, len(policy)))
    np.add.at(step, (model.pairs, model.next_states), model.probabilities * ~model.terminated)
    bellman = gamma * (step[:, :, None] * policy).reshape(size, size)[np.ix_(seen, seen)]
    remaining = np.array(
        [sum(gamma**k for k in range((horizon or 999) - t)) for t in range(layers)]
    )
    onward = np.kron(np.eye(layers, k=1 if horizon else 0), bellman)
    start = np.kron(np.eye(1, layers)[0], (model.start[:, None] * policy).ravel()[seen])
    frequencies = np.tile(model.counts.ravel()[seen] / len(data), layers)
    ending = model.expectation(model.terminated).ravel()[seen]
    mass = (1 + np.outer(remaining - 1, ending)).ravel() * frequencies
    weight = (primal * frequencies + RIDGE) ** -0.5
    rewards = np.tile(model.mean_rewards.ravel()[seen], layers)
    matrix = [
        weight[:, None] * (np.eye(len(onward)) - onward.T) * frequencies,
        np.diag(np.sqrt(dual * frequencies)),
        1e4 * weight.max() * mass[None],
    ]
    target = [
        weight * start / remaining[0],
        reward * rewards * frequencies**0.5,
        1e4 * weight.max(),
    ]
    ratios = np.zeros(size)
    zeta = nnls(np.vstack(matrix), np.hstack(target), maxiter=10_000)[0]
    ratios[seen] = zeta.reshape(layers, -1).sum(axis=0)
    return ratios.reshape(policy.shape)


@pytest.mark.parametrize("name", SETTINGS)
@pytest.mark.parametrize(("gamma", "horizon"), [(0.9, None), (0.9, 3), (1, 4)])
@pytest.mark.parametrize("episodes", [3, 200])
def test_the_ratios_are_the_saddle_point(name, gamma, horizon, episodes):
    question = logged(2, episodes=200)[1].sample(episodes), random_policy(8, 3), gamma, horizon
    result, data = sb.ope.estimate(name, *question), question[0]
    expected = saddle_ratios(*question, *SETTINGS[name])
    assert result.identified == (episodes == 200)
    assert result.ratios == pytest.approx(expected, abs=1e-4)
    weighted = (expected[data.states, data.actions] * data.rewards).mean()
    assert result.value == pytest.approx(weighted, abs=1e-4)
    assert (result.value == pytest.approx(sb.ope.dualdice(*question).value)) == result.identified
