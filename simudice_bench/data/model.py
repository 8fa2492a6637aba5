"""The maximum-likelihood model of a dataset."""

from dataclasses import dataclass

import numpy as np

from simudice_bench.compilation import compiled
from simudice_bench.data.dataset import Dataset
from simudice_bench.mdp.table import Table


@dataclass(frozen=True, eq=False)
class EmpiricalModel(Table):
    """A table of observed frequencies and mean rewards. An unseen pair has no outcomes."""

    counts: np.ndarray  # (S, A) visits
    outcome_counts: np.ndarray  # (outcomes,)

    @property
    def seen(self) -> np.ndarray:
        """(S, A) whether the data holds the pair."""
        return self.counts > 0


def empirical_model(data: Dataset) -> EmpiricalModel:
    """Count a dataset's transitions, in time linear in its steps."""
    shape = data.n_states, data.n_actions
    counts, offsets, targets, hits, probabilities, rewards = _count(
        data.states, data.actions, data.rewards, data.next_states, data.terminated, *shape
    )
    return EmpiricalModel(
        n_states=data.n_states,
        n_actions=data.n_actions,
        start=np.bincount(data.initial_states, minlength=data.n_states) / data.n_episodes,
        offsets=offsets,
        next_states=targets >> 1,
        probabilities=probabilities,
        rewards=rewards,
        terminated=(targets & 1) == 1,
        counts=counts.reshape(shape),
        outcome_counts=hits,
    )


@compiled
def _count(
    states: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
    next_states: np.ndarray,
    terminated: np.ndarray,
    n_states: int,
    n_actions: int,
) -> tuple:
    """Sort the steps by pair, then merge each pair's by `2 * next_state + terminated`."""
    n_steps, n_pairs = len(states), n_states * n_actions
    counts, cursor = np.zeros(n_pairs, np.int64), np.zeros(n_pairs, np.int64)
    for i in range(n_steps):
        counts[states[i] * n_actions + actions[i]] += 1
    for pair in range(1, n_pairs):
        cursor[pair] = cursor[pair - 1] + counts[pair - 1]
    order = np.empty(n_steps, np.int64)
    for i in range(n_steps):
        pair = states[i] * n_actions + actions[i]
        order[cursor[pair]] = i
        cursor[pair] += 1

    offsets, slots = np.zeros(n_pairs + 1, np.int64), np.zeros(2 * n_states, np.int64)
    targets, hits = np.empty(n_steps, np.int64), np.empty(n_steps, np.int64)
    probabilities, means, drifts = np.empty(n_steps), np.empty(n_steps), np.empty(n_steps)
    used = 0
    for pair in range(n_pairs):
        for position in range(cursor[pair] - counts[pair], cursor[pair]):
            i = order[position]
            target = 2 * next_states[i] + terminated[i]
            if slots[target] <= offsets[pair]:
                targets[used], hits[used], means[used], drifts[used] = target, 0, rewards[i], 0.0
                used += 1
                slots[target] = used
            k = slots[target] - 1
            hits[k] += 1
            drifts[k] += rewards[i] - means[k]  # so that a constant reward is kept to the last bit
        for k in range(offsets[pair], used):
            probabilities[k] = hits[k] / counts[pair]
            means[k] += drifts[k] / hits[k]
        offsets[pair + 1] = used
    return counts, offsets, targets[:used], hits[:used], probabilities[:used], means[:used]
