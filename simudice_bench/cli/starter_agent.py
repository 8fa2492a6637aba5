"""A starter agent: value iteration on the pairs that the data has tried."""

from dataclasses import dataclass

import numpy as np

import simudice_bench as sb


@dataclass(frozen=True)
class MyAgent:
    # Set these from the command line: --agent "FILE.py:MyAgent[gamma=0.9]"
    gamma: float = 0.95
    sweeps: int = 30

    def fit(self, data: sb.Dataset, rng: np.random.Generator) -> np.ndarray:
        """Return (n_states, n_actions) probabilities. Draw any randomness from `rng`.

        `data` has one entry for each step in states, actions, rewards, next_states, terminated and
        truncated. `model` has the same steps, counted.
        """
        model = sb.empirical_model(data)
        untried = min(data.rewards.min(), 0.0) / (1 - self.gamma) - 1  # worse than anything seen
        q = np.zeros((data.n_states, data.n_actions))
        for _ in range(self.sweeps):
            future = np.where(model.terminated, 0.0, q.max(axis=1)[model.next_states])
            q = np.where(
                model.seen, model.expectation(model.rewards + self.gamma * future), untried
            )
        return sb.greedy_policy(q)
