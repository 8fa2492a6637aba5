"""A policy in a model: where it goes, and what each state is worth, with or without a horizon."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simudice_bench.compilation import compiled
from simudice_bench.mdp.table import Table
from simudice_bench.ope.discounting import Discounting
from simudice_bench.ope.sparse_solvers import Links, solve

NEGLIGIBLE = 1e-280  # below this lie the denormal numbers, which are a hundred times slower


@dataclass(frozen=True, eq=False)
class Chain:
    """Nothing follows a termination, or a pair without outcomes."""

    model: Table
    policy: np.ndarray  # (1, S, A), or (H, S, A) where it changes over time
    discounting: Discounting

    @cached_property
    def visits(self) -> np.ndarray:
        """(T, S) gamma^t Pr[s_t = s]; summed over all t where there is no horizon."""
        arrivals = np.zeros((self.discounting.layers + 1, self.model.n_states))
        arrivals[0] = self.model.start
        return self.visits_from(arrivals)

    @cached_property
    def occupancy(self) -> np.ndarray:
        """(S, A) the discounted visits to each pair."""
        return self.by_pair(self.visits)

    @cached_property
    def values(self) -> np.ndarray:
        """(T + 1, S) the return to come. Row t + 1 always follows row t."""
        return self.values_of(self.by_state(self.model.mean_rewards))

    @property
    def expected_return(self) -> float:
        return float(np.vdot(self.occupancy, self.model.mean_rewards))

    def by_pair(self, visits: np.ndarray) -> np.ndarray:
        """(S, A) the sum over time of (T, S) `visits`, shared out by the policy."""
        if len(self.policy) == 1:
            return visits.sum(axis=0)[:, None] * self.policy[0]
        return np.einsum("ts,tsa->sa", visits, self.policy)

    def by_state(self, table: np.ndarray) -> np.ndarray:
        """(1, S) or (H, S) the policy's mean of an (S, A) table."""
        return np.einsum("tsa,sa->ts", self.policy, table)

    def visits_from(self, arrivals: np.ndarray) -> np.ndarray:
        """(T, S) the visits that (T + 1, S) `arrivals` lead to."""
        if self.discounting.horizon is None:
            return solve(self.links.reversed, arrivals.sum(axis=0))[None]
        return _forward(self._edges, self._chances, arrivals[:-1].copy())

    def values_of(self, rewards: np.ndarray) -> np.ndarray:
        """(T + 1, S) the return to come, if states pay (1, S) or (T, S) `rewards`."""
        if self.discounting.horizon is None:
            return solve(self.links, rewards[0])[None].repeat(2, axis=0)
        return _backward(self._edges, self._chances, rewards, self.discounting.horizon)

    def q(self, layer: int) -> np.ndarray:
        """(S, A) the return to come from each pair at one layer; 0 for a pair without outcomes."""
        return self.model.mean_rewards + self.onward(self.values[layer + 1])

    def onward(self, values: np.ndarray) -> np.ndarray:
        """(S, A) the discounted mean of (S,) `values` at the next state."""
        return self.model.expectation(self.discounts * values[self.model.next_states])

    def arrivals(self, mass: np.ndarray) -> np.ndarray:
        """(S,) the discounted mass that (S, A) `mass` sends to each state in one step."""
        _, pairs, _, weights = self._edges
        flows = mass.ravel()[pairs] * weights
        return np.bincount(self.model.next_states, flows, self.model.n_states)

    @cached_property
    def slopes(self) -> np.ndarray:
        """(outcomes,) the derivative of the return by the chance of each outcome."""
        sources, pairs, targets, _ = self._edges
        sums = _products(sources, pairs, targets, self._chances, self.visits, self.values)
        return self.occupancy.ravel()[pairs] * self.model.rewards + self.discounts * sums

    @cached_property
    def discounts(self) -> np.ndarray:
        """(outcomes,) gamma, or 0 after a termination."""
        return self.discounting.gamma * ~self.model.terminated

    @cached_property
    def links(self) -> Links:
        """The discounted chances of going from state to state, for a policy that never changes."""
        sources, pairs, targets, weights = self._edges
        return Links.merged(sources, targets, weights * self._chances[0, pairs])

    @cached_property
    def _edges(self) -> tuple:
        # Unsigned indices spare numba a check for negative ones.
        model = self.model
        indices = model.pairs // model.n_actions, model.pairs, model.next_states
        return *(each.view(np.uint64) for each in indices), model.probabilities * self.discounts

    @property
    def _chances(self) -> np.ndarray:
        return self.policy.reshape(len(self.policy), -1)


@compiled
def _forward(edges: tuple, policy: np.ndarray, visits: np.ndarray) -> np.ndarray:
    sources, pairs, targets, weights = edges
    for step in range(len(visits) - 1):
        chances, now, after = policy[min(step, len(policy) - 1)], visits[step], visits[step + 1]
        for k in range(len(pairs)):
            if now[sources[k]] > NEGLIGIBLE:
                after[targets[k]] += now[sources[k]] * chances[pairs[k]] * weights[k]
    return visits


@compiled
def _backward(edges: tuple, policy: np.ndarray, rewards: np.ndarray, horizon: int) -> np.ndarray:
    sources, pairs, targets, weights = edges
    values = np.zeros((horizon + 1, rewards.shape[1]))
    for step in range(horizon - 1, -1, -1):
        chances, now, after = policy[min(step, len(policy) - 1)], values[step], values[step + 1]
        for state in range(len(now)):
            now[state] = rewards[min(step, len(rewards) - 1), state]
        for k in range(len(pairs)):
            now[sources[k]] += chances[pairs[k]] * weights[k] * after[targets[k]]
    return values


@compiled
def _products(
    sources: np.ndarray,
    pairs: np.ndarray,
    targets: np.ndarray,
    policy: np.ndarray,
    visits: np.ndarray,
    values: np.ndarray,
) -> np.ndarray:
    sums = np.zeros(len(pairs))
    for step in range(len(visits)):
        chances, now, after = policy[min(step, len(policy) - 1)], visits[step], values[step + 1]
        for k in range(len(pairs)):
            sums[k] += now[sources[k]] * chances[pairs[k]] * after[targets[k]]
    return sums
