"""The Q-learning update (the thesis's Eq. 12), applied to real and to simulated transitions."""

import pickle

import numpy as np

import simudice_bench as sb
from simudice_agents.visited import Visited
from simudice_bench.limits import MAX_PLANNING_STEPS

_HALF = np.uint64(32)
_LOW_BITS = np.uint64(2**32 - 1)
UNTUNED = "nothing: the thesis's settings"
_BLOCK = 256  # draws made ahead of their updates, so that neither waits for the other


def check_learning(alpha: float, gamma: float, planning_steps: int = 0) -> None:
    sb.check_number("alpha", alpha, 0, 1, open_low=True)
    sb.check_number("gamma", gamma, 0, 1)
    sb.check_integer("planning_steps", planning_steps, 0, MAX_PLANNING_STEPS)


class QTable:
    """Q-values that start at zero. Updates bootstrap through truncation, never termination."""

    def __init__(self, n_states: int, n_actions: int, alpha: float, gamma: float) -> None:
        # A termination leads to one more row, which stays zero.
        self._flat = np.zeros((n_states + 1) * n_actions)
        self.values = self._flat[:-n_actions].reshape(n_states, n_actions)
        self._settings = np.uint64(n_actions), float(alpha), float(gamma)

    def replay(self, data: sb.Dataset, rng: np.random.Generator) -> None:
        """One update for each logged step, in shuffled order."""
        pairs = data.states * data.n_actions + data.actions
        transitions = self._transitions(pairs, data.next_states, data.terminated, data.rewards)
        _update(self._flat, transitions, rng.permutation(len(data)).view(np.uint64), self._settings)

    def plan(
        self,
        model: sb.EmpiricalModel,
        weights: np.ndarray,
        updates: int,
        rng: np.random.Generator,
        tally: np.ndarray | None = None,
    ) -> None:
        """Updates on seen pairs drawn in proportion to (S, A) `weights`.

        The model gives the pair's mean reward, and a next state by the observed frequencies.
        `tally`, one count for each of the model's outcomes, has the draws added to it.
        """
        rewards = model.mean_rewards.ravel()[model.pairs]
        transitions = self._transitions(model.pairs, model.next_states, model.terminated, rewards)
        sampler, seed = outcome_sampler(model, weights), _seed(rng)
        _plan(self._flat, transitions, sampler, seed, int(updates), self._settings)
        if tally is not None:
            _tally(sampler, seed, int(updates), tally)

    def _transitions(
        self, pairs: np.ndarray, next_states: np.ndarray, ended: np.ndarray, rewards: np.ndarray
    ) -> tuple:
        n_states, n_actions = self.values.shape
        next_rows = np.where(ended, n_states, next_states) * n_actions
        return pairs.view(np.uint64), next_rows.view(np.uint64), rewards.copy()


def replayed(visited: Visited, alpha: float, gamma: float, rng: np.random.Generator) -> QTable:
    """A new table after one pass over the data, which is how each of the thesis's agents begins."""
    data, bits = visited.data, rng.bit_generator
    q = QTable(data.n_states, data.n_actions, alpha, gamma)

    def replay() -> tuple:
        q.replay(data, rng)
        return q.values.copy(), bits.state

    settings = alpha, gamma, pickle.dumps(bits.state)
    q.values[:], bits.state = visited.shared("replay", settings, replay)
    return q


def outcome_sampler(model: sb.EmpiricalModel, weights: np.ndarray) -> np.ndarray:
    """An alias table that draws a pair and its outcome at once."""
    chances = weights.ravel()[model.pairs] * model.probabilities
    return _alias_table(chances * (len(chances) / chances.sum()))


def _seed(rng: np.random.Generator) -> np.uint64:
    return np.uint64(rng.bit_generator.random_raw())


@sb.compiled
def _alias_table(shares: np.ndarray) -> np.ndarray:
    """Vose's method, for shares of mean 1. A slot packs its alias above its 32-bit threshold."""
    n = len(shares)
    slots, queue = np.empty(n, np.uint64), np.empty(n, np.int64)
    n_small, first_large = 0, n
    for i in range(n):
        slots[i] = np.uint64(i) << _HALF
        if shares[i] < 1.0:
            queue[n_small] = i
            n_small += 1
        else:
            first_large -= 1
            queue[first_large] = i
    for position in range(n):
        if position >= first_large or first_large == n:
            break
        small, large = queue[position], queue[first_large]
        slots[small] = (np.uint64(large) << _HALF) | np.uint64(max(shares[small], 0.0) * 2.0**32)
        shares[large] -= 1.0 - shares[small]
        if shares[large] < 1.0:
            first_large += 1
    return slots


@sb.compiled
def _draw(slots: np.ndarray, state: np.uint64, outcomes: np.ndarray) -> np.uint64:
    """Fill `outcomes`, with one SplitMix64 number for each.

    The first loop looks nothing up, so it compiles to vector instructions.
    """
    n = np.uint64(len(slots))
    for i in range(len(outcomes)):
        state += np.uint64(0x9E3779B97F4A7C15)
        bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        bits ^= bits >> np.uint64(31)
        outcomes[i] = (((bits >> _HALF) * n) & ~_LOW_BITS) | (bits & _LOW_BITS)  # a slot, a coin
    for i in range(len(outcomes)):
        slot = outcomes[i] >> _HALF
        alias = slots[slot] >> _HALF
        # A product in place of a branch, which the processor could not predict.
        kept = np.uint64(np.uint32(outcomes[i]) < np.uint32(slots[slot]))
        outcomes[i] = alias + kept * (slot - alias)
    return state


@sb.compiled
def _larger(one: float, other: float) -> float:
    """One instruction, where `max` also looks for NaN."""
    return other if other > one else one


@sb.compiled
def _update(q: np.ndarray, transitions: tuple, order: np.ndarray, settings: tuple) -> None:
    pairs, next_rows, rewards = transitions
    n_actions, alpha, gamma = settings
    # Up to four actions are compared without a loop, which would take a fifth of the time.
    last = n_actions - np.uint64(1)
    second, third = min(np.uint64(1), last), min(np.uint64(2), last)
    fourth = min(np.uint64(3), last)
    for i in order:
        row = next_rows[i]
        best = _larger(_larger(q[row], q[row + second]), _larger(q[row + third], q[row + fourth]))
        for action in range(np.uint64(4), n_actions):
            best = _larger(best, q[row + action])
        pair = pairs[i]
        q[pair] += alpha * (rewards[i] + gamma * best - q[pair])


@sb.compiled
def _plan(
    q: np.ndarray,
    transitions: tuple,
    slots: np.ndarray,
    state: np.uint64,
    updates: int,
    settings: tuple,
) -> None:
    block = np.empty(_BLOCK, np.uint64)
    for done in range(0, updates, _BLOCK):
        outcomes = block[: min(_BLOCK, updates - done)]
        state = _draw(slots, state, outcomes)
        _update(q, transitions, outcomes, settings)


@sb.compiled
def _tally(slots: np.ndarray, state: np.uint64, updates: int, counts: np.ndarray) -> None:
    """Count the draws that `_plan` makes from the same state, which keeps its own loop bare."""
    block = np.empty(_BLOCK, np.uint64)
    for done in range(0, updates, _BLOCK):
        outcomes = block[: min(_BLOCK, updates - done)]
        state = _draw(slots, state, outcomes)
        for outcome in outcomes:
            counts[outcome] += 1
