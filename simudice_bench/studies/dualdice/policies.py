"""The target and the behaviour: two checkpoints of one run of softmax Q-learning."""

from functools import cache

import numpy as np

from simudice_bench.compilation import compiled
from simudice_bench.envs.continuing_taxi import continuing_taxi
from simudice_bench.seeding import stream

ALPHA, GAMMA, TEMPERATURE = 0.01, 0.99, 2.0
BEHAVIOR_STEPS, TARGET_STEPS = 4_750_000, 5_000_000


@cache
def trained_policies() -> tuple[np.ndarray, np.ndarray]:
    """(S, A) the behaviour, then the target."""
    table, rng = continuing_taxi().table, stream("continuing-taxi")
    rows = table.offsets, table.next_states, table.probabilities, table.rewards
    q, state = rng.random((table.n_states, table.n_actions)), int(table.start.argmax())
    policies = []
    for steps in BEHAVIOR_STEPS, TARGET_STEPS - BEHAVIOR_STEPS:
        state = _learn(q, rows, state, steps, rng)
        odds = np.exp((q - q.max(axis=1, keepdims=True)) / TEMPERATURE)
        policies.append(odds / odds.sum(axis=1, keepdims=True))
    return policies[0], policies[1]


@compiled
def _learn(q: np.ndarray, rows: tuple, state: int, steps: int, rng: np.random.Generator) -> int:
    offsets, next_states, probabilities, rewards = rows
    n_actions = q.shape[1]
    odds = np.exp(q / TEMPERATURE)
    for _ in range(steps):
        action = _pick(odds[state], rng.random() * odds[state].sum())
        first, last = offsets[state * n_actions + action], offsets[state * n_actions + action + 1]
        outcome = first + _pick(probabilities[first:last], rng.random())
        best = q[next_states[outcome], 0]
        for value in q[next_states[outcome]]:
            best = max(best, value)
        q[state, action] += ALPHA * (rewards[outcome] + GAMMA * best - q[state, action])
        odds[state, action] = np.exp(q[state, action] / TEMPERATURE)
        state = next_states[outcome]
    return state


@compiled
def _pick(weights: np.ndarray, draw: float) -> int:
    for place in range(len(weights) - 1):
        draw -= weights[place]
        if draw < 0:
            return place
    return len(weights) - 1
