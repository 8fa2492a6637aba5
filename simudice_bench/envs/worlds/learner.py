"""Train the Q-learner behind every behaviour in a world."""

from collections.abc import Iterator

import numpy as np

from simudice_bench.compilation import compiled
from simudice_bench.envs.worlds.chance import below
from simudice_bench.mdp.sampling import sample_moves
from simudice_bench.mdp.task import Task

# Tries for each state-action pair, on average, between one checkpoint and the next.
PRACTICE = (0.5, 0.5, 1, 2, 3, 4, 6, 9, 13, 19, 27, 40)


class Learner:
    """It practises on pairs picked at random, so it also learns where exploring is hard."""

    def __init__(self, task: Task) -> None:
        self.task = task
        # Where steps have a cost, values that began at 0 would hide the goal for long.
        shape = task.table.n_states, task.table.n_actions
        self.q = np.full(shape, min(0.0, round(task.floor, 3)))
        self.visits = np.zeros(self.q.size)

    def checkpoints(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Yield (S, A) values after more and more practice."""
        for tries in PRACTICE:
            pairs = below(rng, self.q.size, int(tries * self.q.size))
            self.learn(pairs, *sample_moves(self.task.table, pairs, rng))
            yield self.q.copy()

    def learn(self, pairs: np.ndarray, *outcomes: np.ndarray) -> None:
        """`outcomes` are the rewards, next states and terminations that followed `pairs`."""
        _learn(self.q, self.visits, self.task.horizon, pairs, *outcomes)


@compiled
def _learn(
    q: np.ndarray,
    visits: np.ndarray,
    horizon: int,
    pairs: np.ndarray,
    rewards: np.ndarray,
    next_states: np.ndarray,
    terminated: np.ndarray,
) -> None:
    """Update with discount 1 - 1 / H and, at a pair's nth visit from 0, step size H / (H + 3 n)."""
    values, gamma = q.reshape(-1), 1 - 1 / horizon
    for i, pair in enumerate(pairs):
        best = q[next_states[i], 0]
        for action in range(1, q.shape[1]):
            best = max(best, q[next_states[i], action])
        target = rewards[i] if terminated[i] else rewards[i] + gamma * best
        values[pair] += horizon / (horizon + 3 * visits[pair]) * (target - values[pair])
        visits[pair] += 1
