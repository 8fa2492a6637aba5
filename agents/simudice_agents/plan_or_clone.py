"""Plan-or-clone: plan where the data settles which action is best, and clone where it does not.

This project's own method; docs/plan-or-clone.md explains it and measures each part. It is policy
iteration in a Bayesian model of the data (`beliefs`, `surprises`), with the improvement step
    pi(a | s)  ~  [(favourite + doubt) * exp(-gap / (caution * error))] ^ sharpness
`gap` is how far the action's value falls short of the best, `error` is that gap's posterior
standard deviation, and `favourite` is the probability that the behaviour prefers the action.
Actions that neither tells apart share the probability, which gets the policy out of loops.
"""

from dataclasses import dataclass

import numpy as np

import simudice_bench as sb
from simudice_agents.beliefs import Beliefs, infer_beliefs
from simudice_agents.empirical import normalised, reward_scale
from simudice_agents.surprises import LOST, Surprise, guess_surprise

RESOLUTION = 2e-4  # of the largest reward: a smaller gap is a tie, even where the model is sure
MAX_SWEEPS = 1_000  # in one round
POPULARITY_PRIOR = 5  # states in which each action is presumed the favourite


@dataclass(frozen=True)
class PlanOrClone:
    """Plan in a Bayesian model, and follow the behaviour where that model is unsure."""

    caution: float = 0.8  # how much evidence it takes to overrule the behaviour
    doubt: float = 0.01  # the weight left to an action that the behaviour does not prefer
    sharpness: float = 10.0
    rounds: int = 12
    share_noise: bool = True  # learn one pattern of action noise for all states

    def __post_init__(self) -> None:
        sb.check_number("caution", self.caution, 0, 1e6)
        sb.check_number("doubt", self.doubt, 0, 1e6, open_low=True)
        sb.check_number("sharpness", self.sharpness, 0, 1e6, open_low=True)
        sb.check_integer("rounds", self.rounds, 1, 100_000)
        sb.check_choice("share_noise", self.share_noise, (False, True))

    def fit(self, data: sb.Dataset, rng: np.random.Generator) -> np.ndarray:
        model, gamma = sb.empirical_model(data), float(np.exp(-1 / data.horizon))
        surprise = guess_surprise(data, model, gamma)
        beliefs = infer_beliefs(model, surprise.rewards, self.share_noise, rng)
        world = World(beliefs, surprise, gamma)
        preferences = np.log(favorites(model.counts) + self.doubt)
        resolution = RESOLUTION * reward_scale(data)

        policy = improved = _softmax(self.sharpness * preferences)
        values = np.append(np.full(data.n_states, surprise.lost_value), 0.0)
        for _ in range(self.rounds):
            policy = (policy + improved) / 2  # full steps can cycle
            values = world.evaluate(policy, values, min(data.horizon // 2 + 1, MAX_SWEEPS))
            q, variances = world.action_values(values)
            best = np.arange(data.n_states), q.argmax(axis=1)
            errors = np.sqrt(variances + variances[best][:, None])
            evidence = (q - q[best][:, None]) / (self.caution * errors + resolution)
            improved = _softmax(self.sharpness * (preferences + evidence))
        return improved


def favorites(counts: np.ndarray) -> np.ndarray:
    """(S, A) the probability that each action is the behaviour's favourite in each state.

    The behaviour is taken to be epsilon-greedy. EM fits its epsilon, and how often each action is
    the favourite. A state without visits gets no preference, since there the agent must wander.
    """
    n_actions, visited = counts.shape[1], counts.sum(axis=1) > 0
    epsilon, popularity = 0.5, np.ones(n_actions)
    for _ in range(8):
        odds = 1 + n_actions * (1 - epsilon) / epsilon
        posterior = _softmax(counts * np.log(odds) + np.log(popularity))
        strays = (counts.sum() - (posterior * counts).sum() + 1) / (counts.sum() + 2)
        epsilon = min(1.0, strays * n_actions / max(n_actions - 1, 1))
        popularity = posterior[visited].sum(axis=0) + POPULARITY_PRIOR
    return np.where(visited[:, None], posterior, 1 / n_actions)


@dataclass(frozen=True)
class World:
    """The model that the agent plans in. `values` is (S + 1,), the last being 0, for the end."""

    beliefs: Beliefs
    surprise: Surprise
    gamma: float

    def evaluate(self, policy: np.ndarray, values: np.ndarray, sweeps: int) -> np.ndarray:
        """`values` after that many steps of `policy`."""
        beliefs, (n_states, n_actions) = self.beliefs, policy.shape
        states = beliefs.pairs // n_actions
        known = policy.ravel()[beliefs.pairs] * beliefs.chances
        surprises = policy * beliefs.surprises
        rewards = np.bincount(states, known * beliefs.rewards, minlength=n_states + 1)
        rewards[:-1] += surprises @ self.surprise_returns(0.0)
        sources = np.append(states, np.arange(n_states))
        targets = np.append(beliefs.targets, np.arange(n_states))
        weights = self.gamma * np.append(known, (1 - LOST) * surprises.sum(axis=1))
        kept = weights > 1e-12  # most actions are all but never taken
        return _sweep(values, rewards, sources[kept], targets[kept], weights[kept], sweeps)

    def action_values(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(S, A) the mean and variance of Q, taking the next states' `values` as known."""
        beliefs = self.beliefs

        def by_pair(terms: np.ndarray) -> np.ndarray:
            sums = np.bincount(beliefs.pairs, terms, minlength=beliefs.surprises.size)
            return sums.reshape(beliefs.surprises.shape)

        returns = beliefs.rewards + self.gamma * values[beliefs.targets]
        surprise = self.surprise_returns(values[:-1, None])
        q = by_pair(beliefs.chances * returns) + beliefs.surprises * surprise
        return q, (
            by_pair(beliefs.variances * (returns - q.ravel()[beliefs.pairs]) ** 2)
            + beliefs.surprise_variances * (surprise - q) ** 2
            + (beliefs.surprises**2 + beliefs.surprise_variances) * self.surprise.reward_variances
        )

    def surprise_returns(self, here: np.ndarray | float) -> np.ndarray:
        """What a surprise is worth under each action, in a state whose value is `here`."""
        landing = (1 - LOST) * here + LOST * self.surprise.lost_value
        return self.surprise.rewards + self.gamma * landing


def _softmax(logits: np.ndarray) -> np.ndarray:
    # The lower bound avoids slow underflow.
    return normalised(np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -50)))


@sb.compiled
def _sweep(
    values: np.ndarray,
    rewards: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    sweeps: int,
) -> np.ndarray:
    """All states at once, not in place, so that their numbering cannot matter."""
    for _ in range(sweeps):
        updated = rewards.copy()
        for i in range(len(weights)):
            updated[sources[i]] += weights[i] * values[targets[i]]
        values = updated
    return values
