"""The maximum-likelihood model of a dataset.

benchmarks/speed/library_speed.py times the kernels here against `np.unique`.
"""

from dataclasses import dataclass

import numpy as np

from simudice_bench.compilation import compiled
from simudice_bench.data.dataset import Dataset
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
    columns = data.states, data.actions, data.rewards, data.next_states, data.terminated
    room = min(len(data), 2 * n_pairs)
    while not (tally := _tally(columns, data.n_actions, width, room))[0]:
        room *= 8
    _, keys, hits, rewards = tally
    counts, offsets, order = _group(keys // width, hits, n_pairs)
    pairs, targets = np.divmod(keys[order], width)
    return EmpiricalModel(
        n_states=data.n_states,
        n_actions=data.n_actions,
        start=np.bincount(data.initial_states, minlength=data.n_states) / data.n_episodes,
        offsets=offsets,
        next_states=targets >> 1,
        probabilities=hits[order] / counts[pairs],
        rewards=rewards[order],
        terminated=(targets & 1) == 1,
        counts=counts.reshape(data.n_states, data.n_actions),
        outcome_counts=hits[order],
    )


@compiled
def _tally(columns: tuple, n_actions: int, width: int, room: int) -> tuple:
    """Whether the outcomes fit in `room`, and their keys, counts and mean rewards.

    A key is `pair * width + 2 * next_state + terminated`. A hash table finds it, so the steps are
    read once and in order; sorting them is several times slower once they outgrow the cache.
    """
    states, actions, rewards, next_states, terminated = columns
    bits = 1
    while 1 << bits < 2 * room:
        bits += 1
    slots, mask = np.zeros(1 << bits, np.int32), np.uint64((1 << bits) - 1)
    keys, hits = np.empty(room, np.int64), np.zeros(room, np.int64)
    means, drifts = np.empty(room), np.zeros(room)
    used = 0
    for i in range(len(states)):
        key = (states[i] * n_actions + actions[i]) * width + 2 * next_states[i] + terminated[i]
        # Two rounds, since one leaves the evenly spaced keys of a grid world in long runs.
        mixed = np.uint64(key) * _GOLDEN
        slot = ((mixed ^ (mixed >> np.uint64(32))) * _GOLDEN) >> np.uint64(64 - bits)
        while slots[slot] and keys[np.uint32(slots[slot] - 1)] != key:
            slot = (slot + np.uint64(1)) & mask
        if not slots[slot]:
            if used == room:
                return False, keys, hits, means
            keys[used], means[used] = key, rewards[i]
            used += 1
            slots[slot] = used
        own = np.uint32(slots[slot] - 1)
        hits[own] += 1
        drifts[own] += rewards[i] - means[own]  # so that a constant reward keeps its last bit
    for k in range(used):
        means[k] += drifts[k] / hits[k]
    return True, keys[:used], hits[:used], means[:used]


@compiled
def _group(pairs: np.ndarray, hits: np.ndarray, n_pairs: int) -> tuple:
    """Each pair's visits, and the offsets and order that group the outcomes by pair, stably."""
    counts, offsets = np.zeros(n_pairs, np.int64), np.zeros(n_pairs + 2, np.int64)
    for k in range(len(pairs)):
        counts[pairs[k]] += hits[k]
        offsets[pairs[k] + 2] += 1
    for pair in range(n_pairs):
        offsets[pair + 2] += offsets[pair + 1]
    order = np.empty(len(pairs), np.int64)
    for k in range(len(pairs)):
        order[offsets[pairs[k] + 1]] = k
        offsets[pairs[k] + 1] += 1
    return counts, offsets[:-1], order
