"""A policy's flow through a model: its visits and values, with or without a horizon."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simudice_bench.compilation import compiled
from simudice_bench.mdp.chain import Chain, policy_chain, propagate
from simudice_bench.mdp.solver import solve
from simudice_bench.mdp.table import Table
from simudice_bench.ope.discounting import Discounting


@dataclass(frozen=True, eq=False)
class Flow:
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
        """Sum (T, S) `visits` over time, and share them among the (S, A) pairs by the policy."""
        if len(self.policy) == 1:
            return visits.sum(axis=0)[:, None] * self.policy[0]
        return np.einsum("ts,tsa->sa", visits, self.policy)

    def by_state(self, table: np.ndarray) -> np.ndarray:
        """Average an (S, A) table over the policy's actions, into (1, S) or (H, S)."""
        return np.einsum("tsa,sa->ts", self.policy, table)

    def visits_from(self, arrivals: np.ndarray) -> np.ndarray:
        """Find the (T, S) visits that (T + 1, S) `arrivals` lead to."""
        if self.discounting.horizon is None:
            return solve(self.chain, arrivals.sum(axis=0))[None]
        visits = arrivals[:-1].copy()
        propagate(self.model, self.policy, self.discounting.gamma, visits)
        return visits

    def values_of(self, rewards: np.ndarray) -> np.ndarray:
        """Find the (T + 1, S) return to come, if states pay (1, S) or (T, S) `rewards`."""
        if self.discounting.horizon is None:
            return solve(self.chain.reversed(), rewards[0])[None].repeat(2, axis=0)
        last_first = np.zeros((self.discounting.horizon + 1, self.model.n_states))
        last_first[1:] = rewards[::-1]
        propagate(self.model, self.policy[::-1], self.discounting.gamma, last_first, backward=True)
        return last_first[::-1].copy()

    def q(self, layer: int) -> np.ndarray:
        """Find each pair's (S, A) return to come at one layer; 0 for a pair without outcomes."""
        return self.model.mean_rewards + self.onward(self.values[layer + 1])

    def onward(self, values: np.ndarray) -> np.ndarray:
        """Find the (S, A) discounted mean of (S,) `values` at the next state."""
        return self.model.expectation(self.discounts * values[self.model.next_states])

    def arrivals(self, mass: np.ndarray) -> np.ndarray:
        """Find the (S,) discounted mass that (S, A) `mass` sends to each state in one step."""
        model = self.model
        sent = mass.ravel()[model.pairs] * (model.probabilities * self.discounts)
        return np.bincount(model.next_states, sent, model.n_states)

    @cached_property
    def slopes(self) -> np.ndarray:
        """(outcomes,) the derivative of the return by the chance of each outcome."""
        model, sums = self.model, np.zeros(len(self.model.pairs))
        # Unsigned indices spare numba a check for negative ones.
        indices = model.pairs // model.n_actions, model.pairs, model.next_states
        outcomes = tuple(each.view(np.uint64) for each in indices)
        policy = self.policy.reshape(len(self.policy), -1)
        _add_products(outcomes, policy, self.visits, self.values, sums)
        return self.occupancy.ravel()[model.pairs] * model.rewards + self.discounts * sums

    @cached_property
    def discounts(self) -> np.ndarray:
        """(outcomes,) gamma, or 0 after a termination."""
        return self.discounting.gamma * ~self.model.terminated

    @cached_property
    def chain(self) -> Chain:
        """The discounted chances of going from state to state, for a policy that never changes."""
        return policy_chain(self.model, self.policy[0], self.discounting.gamma)


@compiled
def _add_products(
    outcomes: tuple, policy: np.ndarray, visits: np.ndarray, values: np.ndarray, sums: np.ndarray
) -> None:
    """Sum over time the visits to each outcome's pair times the value of its next state."""
    states, pairs, next_states = outcomes
    for step in range(len(visits)):
        chances, now, after = policy[min(step, len(policy) - 1)], visits[step], values[step + 1]
        for k in range(len(pairs)):
            sums[k] += now[states[k]] * chances[pairs[k]] * after[next_states[k]]
