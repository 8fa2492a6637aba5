"""Conservative Q-learning: push down the values of actions that the data rarely takes.

Source: Kumar, Zhou, Tucker and Levine (2020), "Conservative Q-Learning for Offline Reinforcement
Learning", the CQL(H) objective with the Q-learning target y = r + gamma * max Q(s', .):
    min_Q  alpha * E_s[logsumexp Q(s, .) - E_a~behaviour Q(s, a)] + E_s,a[(Q(s, a) - y)^2] / 2
In a table its gradient vanishes where
    Q(s, a) = y(s, a) - alpha * (softmax(Q(s, .))(a) / behaviour(a | s) - 1)
and an unseen action's value falls without limit. The policy is greedy.

Deviations:
- Full sweeps of the empirical model replace minibatches and a target network. Each takes one
  gradient step, scaled for each pair by a bound on its curvature.
- Rewards are divided by the largest in size, so that one `alpha` suits any unit.
- A state without data is worth `dead_end_value`, and its policy is uniform.
"""

from dataclasses import dataclass

import numpy as np

import simudice_bench as sb
from simudice_agents.empirical import (
    check_gamma,
    continuations,
    dead_end_value,
    normalised,
    reward_scale,
)

TOLERANCE = 1e-5  # a sweep that changes no value by this much is the last


@dataclass(frozen=True)
class CQL:
    """Q-learning that pushes down the actions that the data rarely takes."""

    gamma: float = 0.99
    alpha: float = 0.01
    max_sweeps: int = 1_000

    def __post_init__(self) -> None:
        check_gamma(self.gamma)
        sb.check_number("alpha", self.alpha, 0, 1e6)
        sb.check_integer("max_sweeps", self.max_sweeps, 1, 1_000_000)

    def fit(self, data: sb.Dataset, rng: np.random.Generator) -> np.ndarray:
        return sb.greedy_policy(self.q_values(data))

    def q_values(self, data: sb.Dataset) -> np.ndarray:
        """(S, A) conservative values, in units of the largest reward; -inf on unseen pairs."""
        model, scale = sb.empirical_model(data), reward_scale(data)
        dead_end = dead_end_value(data, self.gamma) / scale
        q, values = np.where(model.seen, dead_end, -np.inf), np.full(data.n_states, dead_end)
        states = np.flatnonzero(model.seen.any(axis=1))
        rows, rewards = continuations(model, self.gamma), model.mean_rewards / scale
        behavior = normalised(model.counts) * model.seen
        _descend(q, values, states, rows, rewards, behavior, float(self.alpha), self.max_sweeps)
        return q


@sb.compiled
def _descend(
    q: np.ndarray,
    values: np.ndarray,
    states: np.ndarray,
    rows: tuple,
    rewards: np.ndarray,
    behavior: np.ndarray,
    alpha: float,
    max_sweeps: int,
) -> None:
    offsets, next_states, weights = rows
    n_actions = q.shape[1]
    powers = np.empty(n_actions)
    for _ in range(max_sweeps):
        change = 0.0
        for state in states:
            total, best = 0.0, -np.inf
            for action in range(n_actions):
                if behavior[state, action] > 0.0:
                    powers[action] = np.exp(q[state, action] - values[state])
                    total += powers[action]
            for action in range(n_actions):
                if behavior[state, action] == 0.0:
                    continue
                pair, target = state * n_actions + action, rewards[state, action]
                for k in range(offsets[pair], offsets[pair + 1]):
                    target += weights[k] * values[next_states[k]]
                ratio = powers[action] / (total * behavior[state, action])
                gradient = q[state, action] - target + alpha * (ratio - 1)
                step = gradient / (1 + alpha * max(ratio, 1.0))
                q[state, action] -= step
                best, change = max(best, q[state, action]), max(change, abs(step))
            values[state] = best
        if change < TOLERANCE:
            return
