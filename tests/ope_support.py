"""Datasets and a dense reference solution for the off-policy evaluation tests."""

from functools import cache

import numpy as np

import simudice_bench as sb
from support import RandomMDP, random_policy


@cache
def logged(seed=0, episodes=30, horizon=20, n_states=8, ending=0.1):
    """A random environment and episodes of a random behaviour in it."""
    env = RandomMDP(n_states, 3, seed, ending=ending)
    behavior = random_policy(n_states, 3, seed + 1)
    options = {"epsilon": 0.5, "episodes": episodes, "horizon": horizon, "seed": 1000 + seed}
    return env, sb.collect_dataset(env, behavior=behavior, **options)


def dense_dualdice(data, policy, gamma):
    """(S, A) nu and ratios: Eq. 10 minimised by its normal equations, then Eq. 11."""
    shape, size = policy.shape, policy.size
    counts, bellman = np.zeros(size), np.zeros((size, size))
    steps = zip(data.states, data.actions, data.next_states, data.terminated, strict=True)
    for state, action, next_state, terminated in steps:
        pair = state * shape[1] + action
        counts[pair] += 1
        if not terminated:
            bellman[pair].reshape(shape)[next_state] += gamma * policy[next_state]
    starts = np.bincount(data.initial_states, minlength=shape[0]) / data.n_episodes
    seen = counts > 0
    residual = np.eye(seen.sum()) - bellman[seen][:, seen] / counts[seen, None]
    hessian = residual.T @ (counts[seen, None] / len(data) * residual)
    nu, ratios = np.zeros((2, size))
    nu[seen] = np.linalg.solve(hessian, (1 - gamma) * (starts[:, None] * policy).ravel()[seen])
    ratios[seen] = residual @ nu[seen]
    return nu.reshape(shape), ratios.reshape(shape)
