"""What the baselines share: the logged behaviour, and value iteration in the empirical model."""

import numpy as np

import simudice_bench as sb

MAX_GAMMA = 0.9999  # the sweeps needed grow as 1 / (1 - gamma)
TOLERANCE = 1e-7  # of the largest reward: a sweep that changes less is the last


def check_gamma(gamma: float) -> None:
    sb.check_number("gamma", gamma, 0, MAX_GAMMA)


def normalised(weights: np.ndarray) -> np.ndarray:
    """(S, A) probabilities in proportion to `weights`; uniform in a state that has none."""
    totals = weights.sum(axis=1, keepdims=True)
    uniform = np.full(weights.shape, 1 / weights.shape[1])
    return np.divide(weights, totals, out=uniform, where=totals > 0)


def reward_scale(data: sb.Dataset) -> float:
    """The largest reward in size, so that one setting suits any unit of reward."""
    return float(np.abs(data.rewards).max()) or 1.0


def dead_end_value(data: sb.Dataset, gamma: float) -> float:
    """The value of a state that the data never leaves: the mean reward for ever, if a cost.

    At zero, the last state of a truncated episode would look like a goal wherever steps cost.
    """
    return min(0.0, float(data.rewards.mean())) / (1 - gamma)


def continuations(model: sb.EmpiricalModel, gamma: float) -> tuple:
    """The model's rows for a kernel: offsets, next states and their discounted probabilities."""
    return model.offsets, model.next_states, gamma * model.probabilities * ~model.terminated


def solve(
    model: sb.EmpiricalModel,
    rewards: np.ndarray,
    gamma: float,
    dead_end: float,
    *,
    pinned: np.ndarray | None = None,
    floor: float = -np.inf,
) -> np.ndarray:
    """(S, A) optimal Q-values for (S, A) `rewards`; -inf on unseen pairs.

    The policy must give each pair with a positive `pinned` exactly that probability, and is free
    to share out the rest. No state is worth less than `floor`.
    """
    pinned = np.zeros(rewards.shape) if pinned is None else pinned
    values = np.full(model.n_states, float(dead_end))
    q = np.full(rewards.shape, -np.inf)
    rows, pairs = continuations(model, gamma), np.flatnonzero(model.counts)
    tolerance = TOLERANCE * np.abs(rewards).max()
    bounds = np.searchsorted(pairs, np.arange(model.n_states + 1) * model.n_actions)
    seen = np.flatnonzero(np.diff(bounds)), bounds, pairs
    _iterate(q.ravel(), values, rows, seen, rewards.ravel(), pinned.ravel(), floor, tolerance)
    return q


@sb.compiled
def _iterate(
    q: np.ndarray,
    values: np.ndarray,
    rows: tuple,
    seen: tuple,
    rewards: np.ndarray,
    pinned: np.ndarray,
    floor: float,
    tolerance: float,
) -> None:
    offsets, next_states, weights = rows
    states, bounds, pairs = seen
    change = np.inf
    while change > tolerance:
        change = 0.0
        for state in states:
            value, free, best = 0.0, 1.0, -np.inf
            for i in range(bounds[state], bounds[state + 1]):
                pair = pairs[i]
                backup = rewards[pair]
                for k in range(offsets[pair], offsets[pair + 1]):
                    backup += weights[k] * values[next_states[k]]
                q[pair] = backup
                value += pinned[pair] * backup
                free -= pinned[pair]
                if pinned[pair] == 0.0:
                    best = max(best, backup)
            value = max(floor, value + free * best if best > -np.inf else value)
            change = max(change, abs(value - values[state]))
            values[state] = value
