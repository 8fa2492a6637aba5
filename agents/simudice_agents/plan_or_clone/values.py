"""Values in the model that the beliefs describe, and their errors.

Landing anywhere is never counted as better than staying put. The data's landings are where the
behaviour worked to get to, and a model that could jump there would seek out unseen outcomes.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

import simudice_bench as sb
from simudice_agents.plan_or_clone.beliefs import Beliefs
from simudice_agents.plan_or_clone.graph import Graph
from simudice_agents.plan_or_clone.rewards import Rewards

NEGLIGIBLE = 1e-9  # most actions are all but never taken, and their links are skipped


@dataclass(frozen=True)
class PosteriorModel:
    """The model that the agent plans in. `values` is (nodes,), and 0 where an episode has ended."""

    graph: Graph
    beliefs: Beliefs
    rewards: Rewards
    gamma: float
    lost: float  # the value of being among states that the data never shows

    def first_values(self) -> np.ndarray:
        return np.where(np.arange(self.graph.n_nodes) < len(self.graph.states), self.lost, 0.0)

    def evaluate(
        self,
        policy: np.ndarray,
        penalties: np.ndarray,
        values: np.ndarray,
        sweeps: int,
        tolerance: float,
    ) -> np.ndarray:
        """`values` after that many steps of `policy`, with (n, A) `penalties` added to rewards."""
        graph, beliefs, unseen = self.graph, self.beliefs, self.beliefs.unseen
        shares = np.einsum("sa,sa->s", policy, beliefs.unseen_chances)
        rewards = np.einsum("sa,sa->s", policy, self._fixed_returns + penalties)
        taken = policy.ravel()[beliefs.pairs] * beliefs.chances
        weights = np.bincount(beliefs.links, taken) + shares[graph.sources] * unseen.links
        kept = weights > NEGLIGIBLE
        links = graph.sources[kept].view(np.uint64), graph.targets[kept].view(np.uint64)
        jumps = shares * unseen.stay, shares * unseen.anywhere, unseen.landings
        moves = *links, self.gamma * weights[kept]
        settings = self.gamma, sweeps, tolerance
        values = values.copy()
        _sweep(values, rewards, self.rewards.landings, moves, jumps, settings)
        return values

    def action_values(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(n, A) the mean and variance of Q, taking the next states' `values` as known."""
        beliefs, ahead = self.beliefs, self.gamma * values
        arrival, spread = self._unseen_moments(self.rewards.landings + ahead)
        unseen_returns = self.rewards.guesses + arrival[:, None]
        returns = beliefs.rewards + ahead[self._targets]
        q = self._by_pair(beliefs.chances * returns) + beliefs.unseen_chances * unseen_returns
        squares = (returns - q.ravel()[beliefs.pairs]) ** 2
        unseen_squares = (unseen_returns - q) ** 2
        return q, (
            self._by_pair(self._chance_weights * squares)
            + beliefs.variance_factors * beliefs.unseen_chances * (unseen_squares + spread[:, None])
            + beliefs.unseen_variances * unseen_squares
            + beliefs.reward_variances
        )

    def _unseen_moments(self, arrivals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Find the (n,) mean and variance of an unseen outcome's worth, given each node's."""
        graph, unseen, n_states = self.graph, self.beliefs.unseen, len(self.graph.states)
        here, far = arrivals[:n_states], unseen.landings @ arrivals
        worse = far < here
        linked, lost = arrivals[graph.targets], self.gamma * self.lost
        first, second = (
            np.bincount(graph.sources, unseen.links * linked**power, n_states)
            + unseen.stay * here**power
            + unseen.anywhere * np.where(worse, unseen.landings @ arrivals**power, here**power)
            + unseen.lost * lost**power
            for power in (1, 2)
        )
        return first, np.maximum(second - first**2, 0)

    def _by_pair(self, terms: np.ndarray) -> np.ndarray:
        counts = self.graph.counts
        return np.bincount(self.beliefs.pairs, terms, counts.size).reshape(counts.shape)

    @cached_property
    def _targets(self) -> np.ndarray:
        return self.graph.targets[self.beliefs.links]

    @cached_property
    def _chance_weights(self) -> np.ndarray:
        factors = self.beliefs.variance_factors.ravel()[self.beliefs.pairs]
        return factors * self.beliefs.chances + self.beliefs.chance_variances

    @cached_property
    def _fixed_returns(self) -> np.ndarray:
        """(n, A) all of Q that `_sweep` does not add."""
        graph, beliefs, unseen = self.graph, self.beliefs, self.beliefs.unseen
        landings = unseen.links * self.rewards.landings[graph.targets]
        arrival = np.bincount(graph.sources, landings, len(graph.states))
        arrival += unseen.lost * self.gamma * self.lost
        unseen_returns = beliefs.unseen_chances * (self.rewards.guesses + arrival[:, None])
        return self._by_pair(beliefs.chances * beliefs.rewards) + unseen_returns


@sb.compiled
def _sweep(
    values: np.ndarray,
    rewards: np.ndarray,
    landing_rewards: np.ndarray,
    moves: tuple,
    jumps: tuple,
    settings: tuple,
) -> None:
    """Update all states at once, not one after another, so that their numbering cannot matter."""
    sources, targets, weights = moves
    stay, anywhere, landings = jumps
    gamma, sweeps, tolerance = settings
    updated = np.empty(len(rewards))
    for _ in range(sweeps):
        far = change = 0.0
        for node in range(len(values)):
            far += landings[node] * (landing_rewards[node] + gamma * values[node])
        for state in range(len(rewards)):
            here = landing_rewards[state] + gamma * values[state]
            updated[state] = rewards[state] + stay[state] * here + anywhere[state] * min(far, here)
        for i in range(len(weights)):
            updated[sources[i]] += weights[i] * values[targets[i]]
        for state in range(len(rewards)):
            change = max(change, abs(updated[state] - values[state]))
            values[state] = updated[state]
        if change < tolerance:
            break
