"""The maximum-likelihood model of a dataset.

benchmarks/speed/library_speed.py times the hash table here against `np.unique`.
"""

from dataclasses import dataclass

import numpy as np

from simudice_bench.compilation import compiled
from simudice_bench.data.dataset import Dataset
from simudice_bench.mdp.chain import group_by
from simudice_bench.mdp.table import Table

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio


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
    n_pairs, width = data.n_states * data.n_actions, 2 * data.n_states
    keys, hits, rewards = _count_outcomes(data, min(len(data), 2 * n_pairs))
    pairs = keys // width
    offsets, order = group_by(pairs, n_pairs)
    counts = np.bincount(pairs, hits, n_pairs).astype(np.int64)
    targets, hits = (keys - pairs * width)[order], hits[order]
    return EmpiricalModel(
        n_states=data.n_states,
        n_actions=data.n_actions,
        start=np.bincount(data.initial_states, minlength=data.n_states) / data.n_episodes,
        offsets=offsets,
        next_states=targets >> 1,
        probabilities=hits / counts[pairs[order]],
        rewards=rewards[order],
        terminated=(targets & 1) == 1,
        counts=counts.reshape(data.n_states, data.n_actions),
        outcome_counts=hits,
    )


def _count_outcomes(data: Dataset, room: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Find each outcome's key, count and mean reward. `room` is a guess at how many there are."""
    bits = (2 * room - 1).bit_length()
    slots = np.zeros(1 << bits, np.uint32)
    outcomes = np.zeros(room, np.int64), np.zeros(room, np.int64), np.zeros(room), np.zeros(room)
    columns = data.states, data.actions, data.rewards, data.next_states, data.terminated
    used = _count_steps(columns, (data.n_states, data.n_actions), bits, slots, outcomes)
    if used > room:
        return _count_outcomes(data, 8 * room)
    keys, hits, first_rewards, drifts = (each[:used] for each in outcomes)
    return keys, hits, first_rewards + drifts / hits


@compiled
def _count_steps(
    columns: tuple, shape: tuple, bits: int, slots: np.ndarray, outcomes: tuple
) -> int:
    """Fill `outcomes`, and return their number, or one too many if they do not fit.

    A key is `2 * (pair * S + next_state) + terminated`. A hash table finds it, so the steps are
    read once and in order; sorting them is several times slower once they outgrow the cache.
    """
    states, actions, rewards, next_states, terminated = columns
    n_states, n_actions = shape
    keys, hits, first_rewards, drifts = outcomes
    mask, used = np.uint64(len(slots) - 1), 0
    for i in range(len(states)):
        key = 2 * ((states[i] * n_actions + actions[i]) * n_states + next_states[i]) + terminated[i]
        # Two rounds, since one leaves the evenly spaced keys of a grid world in long runs.
        mixed = np.uint64(key) * _GOLDEN
        slot = ((mixed ^ (mixed >> np.uint64(32))) * _GOLDEN) >> np.uint64(64 - bits)
        while slots[slot] and keys[np.uint32(slots[slot] - 1)] != key:
            slot = (slot + np.uint64(1)) & mask
        if not slots[slot]:
            if used == len(keys):
                return used + 1
            keys[used], first_rewards[used] = key, rewards[i]
            used += 1
            slots[slot] = used
        own = np.uint32(slots[slot] - 1)
        hits[own] += 1
        drifts[own] += rewards[i] - first_rewards[own]  # A constant reward keeps its last bit.
    return used
