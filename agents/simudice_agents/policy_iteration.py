"""Policy iteration in the empirical model, for methods that restrict the improvement step."""

from collections.abc import Callable

import numpy as np

import simudice_bench as sb

MAX_ROUNDS = 100
MIN_GAIN = 1e-6  # of the largest reward: a round that gains less in every state is the last


def iterate_policy(
    model: sb.EmpiricalModel,
    policy: np.ndarray,
    improve: Callable[[np.ndarray, np.ndarray], np.ndarray],
    gamma: float,
    dead_end: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Repeat `policy = improve(policy, its Q-values)` until it gains nothing; return both, (S, A).

    An unseen pair is worth `dead_end`.
    """
    rewards = np.where(model.seen, model.mean_rewards, dead_end)
    least_gain = MIN_GAIN * np.abs(model.mean_rewards).max()
    for _ in range(MAX_ROUNDS):
        q = sb.action_values(model, policy, gamma, rewards)
        last, policy = policy, improve(policy, q)
        if np.einsum("sa,sa->s", policy - last, q).max() <= least_gain:
            break
    return policy, q
