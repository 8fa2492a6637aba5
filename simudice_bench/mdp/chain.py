"""A policy's chain: the weights with which it moves from state to state in a table."""

from typing import Any, NamedTuple

import numpy as np

from simudice_bench.compilation import compiled
from simudice_bench.mdp.table import Table

NEGLIGIBLE = 1e-280  # Below this lie the denormal numbers, which are a hundred times slower.
_ONE = np.uint64(1)


class Chain(NamedTuple):
    """State s has the links `bounds[s]:bounds[s + 1]`. Indices are unsigned, as kernels prefer."""

    bounds: np.ndarray  # (S + 1,)
    targets: np.ndarray  # (links,)
    weights: np.ndarray  # (links,)

    @property
    def n_states(self) -> int:
        return len(self.bounds) - 1

    @property
    def origins(self) -> np.ndarray:
        """(links,) the state that each link leaves."""
        lengths = (self.bounds[1:] - self.bounds[:-1]).view(np.int64)
        return np.arange(self.n_states, dtype=np.uint64).repeat(lengths)

    def reversed(self) -> "Chain":
        """Turn every link round, so that values flow as visits do."""
        bounds, order = group_by(self.targets, self.n_states)
        return Chain(bounds.view(np.uint64), self.origins[order], self.weights[order])

    def step(self, mass: np.ndarray) -> np.ndarray:
        """Move (S,) `mass` along the links once."""
        layers = np.array([mass, np.zeros(len(mass))])
        _propagate(self, layers)
        return layers[1]

    def matrix(self) -> Any:
        """Make SciPy's sparse matrix W, for which `W @ mass` is `step(mass)`."""
        from scipy.sparse import csc_array  # It is slow to import.

        columns = self.weights, self.targets, self.bounds
        return csc_array(columns, shape=(self.n_states, self.n_states), copy=True)


def policy_chain(table: Table, policy: np.ndarray, gamma: float = 1.0) -> Chain:
    """Link the states as the (S, A) policy moves between them, discounted and without repeats.

    Nothing follows a termination, or a pair without outcomes.
    """
    return rewarded_chain(table, gamma * policy, table.n_states, merge=True)[0]


def rewarded_chain(
    table: Table, policy: np.ndarray, n_targets: int, merge: bool
) -> tuple[Chain, np.ndarray]:
    """Build the chain into the first `n_targets` targets of `kernel_rows`, with each link's reward.

    With `merge`, a state's outcomes that have the same target share one link, and its mean reward.
    """
    size = len(table.next_states)
    bounds, slots = np.zeros(table.n_states + 1, np.uint64), np.zeros(n_targets, np.uint64)
    targets, weights, rewards = np.empty(size, np.uint64), np.empty(size), np.empty(size)
    used = _link(table.kernel_rows, policy, merge, slots, (bounds, targets, weights, rewards))
    return Chain(bounds, targets[:used], weights[:used]), rewards[:used]


def propagate(
    table: Table, policies: np.ndarray, gamma: float, layers: np.ndarray, *, backward: bool = False
) -> None:
    """Add to each of the (T, S) `layers` what flows into it from the one before, in place.

    `policies` is (1, S, A), or has a table for each step in the order of the layers. With
    `backward`, the flow runs against the links, as values do.
    """
    for step, policy in enumerate(policies[: len(layers) - 1]):
        chain = policy_chain(table, policy, gamma)
        span = layers if len(policies) == 1 else layers[step : step + 2]
        _propagate(chain.reversed() if backward else chain, span)


def group_by(keys: np.ndarray, n_keys: int) -> tuple[np.ndarray, np.ndarray]:
    """Sort stably, so that key k is at `order[bounds[k]:bounds[k + 1]]`; return bounds, order."""
    bounds = np.bincount(keys.view(np.int64) + 1, minlength=n_keys + 1).cumsum()
    # NumPy sorts numbers of up to 16 bits in linear time.
    return bounds, keys.astype(np.min_scalar_type(n_keys)).argsort(kind="stable")


@compiled
def _link(
    rows: tuple, policy: np.ndarray, merge: bool, slots: np.ndarray, links: tuple
) -> np.uint64:
    """Fill `links`, and count them. A target's slot is 1 + the latest link into it."""
    offsets, outcome_targets, probabilities, outcome_rewards = rows
    bounds, targets, weights, rewards = links
    n_states, n_actions = policy.shape
    used = np.uint64(0)
    for state in range(n_states):
        for action in range(n_actions):
            chance, pair = policy[state, action], state * n_actions + action
            if chance < NEGLIGIBLE:
                continue
            for k in range(offsets[pair], offsets[pair + 1]):
                target, weight = outcome_targets[k], chance * probabilities[k]
                if target >= np.uint64(len(slots)):
                    continue
                reward = weight * outcome_rewards[k] if merge else outcome_rewards[k]
                if merge and slots[target] > bounds[state]:
                    weights[slots[target] - _ONE] += weight
                    rewards[slots[target] - _ONE] += reward
                else:
                    targets[used], weights[used], rewards[used] = target, weight, reward
                    used += _ONE
                    slots[target] = used
        bounds[state + 1] = used
    if merge:
        for k in range(used):
            rewards[k] /= weights[k] if weights[k] > NEGLIGIBLE else NEGLIGIBLE
    return used


@compiled
def _propagate(chain: Chain, layers: np.ndarray) -> None:
    bounds, targets, weights = chain
    for step in range(len(layers) - 1):
        now, after = layers[step], layers[step + 1]
        for state in range(len(now)):
            mass = now[state]
            if abs(mass) < NEGLIGIBLE:
                continue
            for k in range(bounds[state], bounds[state + 1]):
                after[targets[k]] += weights[k] * mass
