"""What each action may lead to, and how sure the data is of it.

A pair's outcomes have a Dirichlet posterior. The prior's mean is in unseen_outcomes.py or, where
the data allows it, is the noise that all states share (action_noise.py). The prior's strength is
unknown too, and may differ between pairs: near 0 one step settles a pair, and when it is large the
pair is like the others of its state.
"""

import math
from dataclasses import dataclass

import numpy as np

import simudice_bench as sb
from simudice_agents.plan_or_clone.action_noise import (
    UNEXPLAINED,
    could_be_action_noise,
    sample_chances,
)
from simudice_agents.plan_or_clone.graph import Graph
from simudice_agents.plan_or_clone.rewards import Rewards
from simudice_agents.plan_or_clone.unseen_outcomes import UnseenOutcomes, fit_weights, spread_unseen

STRENGTHS = np.array([1e-6, 0.1, 0.3, 1, 3, 10, 30, 100, 1000])  # of the prior, in steps
STRENGTH_ODDS = np.array([4.0, 1, 1, 1, 1, 1, 1, 1, 1])  # many worlds are deterministic
ALIKE_PAIRS = 2  # pairs presumed to have the strength that suits all pairs together
PASSES = 10
VARIANCE_INFLATION = 2  # short chains understate the variance


@dataclass(frozen=True)
class Beliefs:
    pairs: np.ndarray  # (possible outcomes,); the next four are alike in shape
    links: np.ndarray
    rewards: np.ndarray
    chances: np.ndarray
    chance_variances: np.ndarray  # the variance that a chance inherits from an unsure prior
    unseen_chances: np.ndarray  # (n, A) the chance of any other outcome
    unseen_variances: np.ndarray  # (n, A)
    variance_factors: np.ndarray  # (n, A) the variance of a pair's mean over that of one step
    reward_variances: np.ndarray  # (n, A)
    unseen: UnseenOutcomes


def infer_beliefs(graph: Graph, rewards: Rewards, share: bool, rng: np.random.Generator) -> Beliefs:
    weights, expected = fit_weights(graph)
    if share and could_be_action_noise(graph):
        # The sampler speaks for the state's links, so an unseen outcome is none of them.
        return _with_shared_noise(graph, rewards, spread_unseen(graph, weights * [0, 1, 1, 1]), rng)
    prior_shares, variance_factors = weigh_prior(graph, expected)
    return Beliefs(
        pairs=graph.pairs,
        links=graph.links,
        rewards=rewards.outcomes,
        chances=_own_chances(graph, prior_shares),
        chance_variances=np.zeros(len(graph.pairs)),
        unseen_chances=prior_shares,
        unseen_variances=np.zeros(graph.counts.shape),
        variance_factors=variance_factors,
        reward_variances=rewards.variances,
        unseen=spread_unseen(graph, weights),
    )


def _with_shared_noise(
    graph: Graph, rewards: Rewards, unseen: UnseenOutcomes, rng: np.random.Generator
) -> Beliefs:
    """Beliefs in which any action may take any link of its state."""
    n_actions, n_links = graph.counts.shape[1], len(graph.sources)
    means, variances = sample_chances(graph, rng)
    seen = graph.links, graph.pairs % n_actions
    prior_shares, variance_factors = weigh_prior(graph, means[seen] + UNEXPLAINED)
    shares = prior_shares[np.append(graph.sources, np.arange(len(graph.states)))]
    chances, chance_variances = shares * means, VARIANCE_INFLATION * shares**2 * variances
    chances[seen] += _own_chances(graph, prior_shares)

    # A move pays as it did under other actions. What staying put costs depends on the action.
    arrivals = rewards.landings[graph.targets] + rewards.links
    moves = rewards.pairs[graph.sources] + arrivals[:, None]
    guessed = (graph.sources == graph.targets)[:, None] & (graph.counts[graph.sources] == 0)
    paid = np.where(guessed, rewards.guesses[graph.sources], moves)
    paid[seen] = rewards.outcomes

    pairs = (graph.sources[:, None] * n_actions + np.arange(n_actions)).ravel()
    # A guessed reward is uncertain only as far as the step's outcome is unseen.
    unknown = chances[n_links:] ** 2 + chance_variances[n_links:]
    return Beliefs(
        pairs=pairs,
        links=np.repeat(np.arange(n_links), n_actions),
        rewards=paid.ravel(),
        chances=chances[:n_links].ravel(),
        chance_variances=chance_variances[:n_links].ravel(),
        unseen_chances=chances[n_links:],
        unseen_variances=chance_variances[n_links:],
        variance_factors=variance_factors,
        reward_variances=rewards.variances * np.where(graph.counts > 0, 1, np.minimum(unknown, 1)),
        unseen=unseen,
    )


def _own_chances(graph: Graph, prior_shares: np.ndarray) -> np.ndarray:
    """(outcomes,) the part of each chance that comes from the pair's own steps."""
    return graph.hits * (1 - prior_shares.ravel()[graph.pairs]) / graph.counts.ravel()[graph.pairs]


def weigh_prior(graph: Graph, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(n, A) posterior means of strength / (strength + visits) and of 1 / (strength + visits + 1).

    `expected` is each outcome's chance under the prior. EM fits how common each strength is.
    """
    visits = graph.counts.ravel()
    repeated = np.flatnonzero(visits > 1)  # one step says nothing of the strength
    rows = np.where(visits[graph.pairs] > 1, np.searchsorted(repeated, graph.pairs), -1)
    logs = _log_likelihoods(rows, graph.hits, expected, visits[repeated], STRENGTHS)
    together = logs.sum(axis=0)
    alike = STRENGTH_ODDS * np.exp(np.maximum(together - together.max(), -200))
    alike /= alike.sum()
    likelihoods = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -200))
    mix = (alike + 1 / len(STRENGTHS)) / 2
    for _ in range(PASSES):
        members = mix * ((1 / (likelihoods @ mix)) @ likelihoods)
        mix = (members + ALIKE_PAIRS * alike) / (len(repeated) + ALIKE_PAIRS)
    posteriors = likelihoods * mix / (likelihoods @ mix)[:, None]

    def mean(numerators: np.ndarray | float, extra: float) -> np.ndarray:
        untried, once = (mix @ (numerators / (STRENGTHS + n + extra)) for n in (0, 1))
        means = np.where(visits == 0, untried, once)
        terms = numerators / (STRENGTHS + visits[repeated, None] + extra)
        means[repeated] = np.einsum("pk,pk->p", posteriors, terms)
        return np.minimum(means, 1).reshape(graph.counts.shape)

    return mean(STRENGTHS, 0), mean(1.0, 1)


@sb.compiled
def _log_likelihoods(
    rows: np.ndarray,
    hits: np.ndarray,
    expected: np.ndarray,
    visits: np.ndarray,
    strengths: np.ndarray,
) -> np.ndarray:
    """(pairs, strengths) Dirichlet-multinomial. `rows` is each outcome's pair, or -1 to skip it."""
    logs = np.zeros((len(visits), len(strengths)))
    for k in range(len(strengths)):
        for i in range(len(rows)):
            if rows[i] >= 0:
                logs[rows[i], k] += _log_rising(strengths[k] * expected[i], hits[i])
        for row in range(len(visits)):
            logs[row, k] -= _log_rising(strengths[k], visits[row])
    return logs


@sb.compiled
def _log_rising(start: float, steps: float) -> float:
    """The log of start (start + 1) ... (start + steps - 1). A short product beats lgamma."""
    if steps > 16:
        return math.lgamma(start + steps) - math.lgamma(start)
    product = start
    for step in range(1, int(steps)):
        product *= start + step
    return math.log(product)
