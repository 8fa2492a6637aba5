"""What the baselines share: the logged behaviour, and value iteration in the empirical model."""

import numpy as np

import simudice_bench as sb

MAX_GAMMA = 0.9999  # the sweeps needed grow as 1 / (1 - gamma)
TOLERANCE = 1e-7  # of the largest reward: a sweep that changes less is the last
TUNED = "24 settings on the tuning suite"  # each `search_space`; leaderboard/tuning has the results
GAMMAS = (0.9, 0.99, 0.8, 0.85, 0.95, 0.97, 0.995)  # a search's first round takes the first two


def check_gamma(gamma: float) -> None:
    sb.check_number("gamma", gamma, 0, MAX_GAMMA)


def normalised(weights: np.ndarray) -> np.ndarray:
    """Scale (S, A) `weights` to probabilities, which are uniform in a state that has none."""
    totals = weights.sum(axis=1, keepdims=True)
    uniform = np.full(weights.shape, 1 / weights.shape[1])
    return np.divide(weights, totals, out=uniform, where=totals > 0)


def reward_scale(data: sb.Dataset) -> float:
    """Find the largest reward in size, so that one setting suits any unit of reward."""
    return float(np.abs(data.rewards).max()) or 1.0


def dead_end_value(data: sb.Dataset, gamma: float) -> float:
    """Value a state that the data never leaves: the mean reward for ever, if that is a cost.

    At zero, the last state of a truncated episode would look like a goal wherever steps cost.
    """
    return min(0.0, float(data.rewards.mean())) / (1 - gamma)


def continuations(model: sb.EmpiricalModel, gamma: float) -> tuple:
    """Give a kernel the model's offsets, next states and their discounted probabilities."""
    return model.offsets, model.next_states, gamma * model.probabilities * ~model.terminated


def iterate_values(
    model: sb.EmpiricalModel,
    rewards: np.ndarray,
    gamma: float,
    dead_end: float,
    *,
    pinned: np.ndarray | None = None,
    at_most: bool = False,
    floor: float = -np.inf,
) -> np.ndarray:
    """Find the optimal Q-values for (S, A) `rewards`, with -inf on unseen pairs.

    The policy must give each pair with a positive `pinned` exactly that probability, or `at_most`
    that, and is free to share out the rest. A pinned pair that is unseen is worth `dead_end`, as is
    a state without data. No state is worth less than `floor`.
    """
    pinned = np.zeros(rewards.shape) if pinned is None else pinned
    values = np.full(model.n_states, float(dead_end))
    q = np.full(rewards.shape, -np.inf)
    seen = model.seen
    pairs = np.flatnonzero(seen | ((pinned > 0) & seen.any(axis=1, keepdims=True)))
    tolerance = TOLERANCE * np.abs(rewards).max()
    rewards = np.where(seen, rewards, dead_end).ravel()[pairs]
    settings = pinned.ravel()[pairs], at_most, float(floor), tolerance
    q.flat[pairs] = _iterate(values, pair_rows(model, pairs, gamma), rewards, *settings)
    return q


def pair_rows(model: sb.EmpiricalModel, pairs: np.ndarray, gamma: float) -> tuple:
    """Lay out sorted `pairs`, which include all the seen ones, for a kernel.

    Returns their states, where each state's pairs start, where each pair's outcomes start, and
    each outcome's next state and discounted probability. Unsigned indices are faster in numba.
    """
    bounds = np.searchsorted(pairs, np.arange(model.n_states + 1) * model.n_actions)
    offsets, next_states, weights = continuations(model, gamma)
    starts = np.append(offsets[pairs], len(weights))
    indices = np.flatnonzero(np.diff(bounds)), bounds, starts, next_states
    return *(each.astype(np.uint32) for each in indices), weights


@sb.compiled
def _iterate(
    values: np.ndarray,
    rows: tuple,
    rewards: np.ndarray,
    pinned: np.ndarray,
    at_most: bool,
    floor: float,
    tolerance: float,
) -> np.ndarray:
    states, bounds, starts, next_states, weights = rows
    q, one, change = np.empty(len(rewards)), np.uint32(1), np.inf
    while change > tolerance:
        change = 0.0
        for state in states:
            value, free, best = 0.0, 1.0, -np.inf
            for i in range(bounds[state], bounds[state + one]):
                backup = rewards[i]
                for k in range(starts[i], starts[i + one]):
                    backup += weights[k] * values[next_states[k]]
                q[i] = backup
                value += pinned[i] * backup
                free -= pinned[i]
                if pinned[i] == 0.0:
                    best = max(best, backup)
            if best > -np.inf:
                value += free * best
                if at_most:
                    for i in range(bounds[state], bounds[state + one]):
                        value += pinned[i] * max(best - q[i], 0.0)
            value = max(floor, value)
            change = max(change, abs(value - values[state]))
            values[state] = value
    return q
