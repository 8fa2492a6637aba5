"""CPU time of each off-policy estimator, on Taxi and on 10,000 states. Run it with no arguments."""

import time
import timeit
from functools import partial

import numpy as np

import simudice_bench as sb

GAMMA = 0.99


def taxi() -> tuple[sb.Dataset, np.ndarray, np.ndarray | None]:
    data = sb.load_dataset("simudice/taxi/eps40-v0").sample(500)
    return data, sb.greedy_policy(data.origin.behavior_q, 0.2), data.origin.behavior


def tangle(n_states: int = 10_000) -> tuple[sb.Dataset, np.ndarray, np.ndarray | None]:
    """500,000 steps of a random graph that never ends: one component, which no order splits."""
    rng, n_actions, n_episodes, horizon = np.random.default_rng(0), 4, 5_000, 100
    successors = rng.integers(n_states, size=(n_states, n_actions, 3))
    actions = rng.integers(n_actions, size=(n_episodes, horizon))
    states = rng.integers(n_states, size=(n_episodes, horizon + 1))
    for step in range(horizon):
        branches = rng.integers(3, size=n_episodes)
        states[:, step + 1] = successors[states[:, step], actions[:, step], branches]
    rewards, flags = rng.random(n_states), np.zeros(horizon, bool)
    episodes = (
        sb.Episode(visited, taken, rewards[visited[1:]], flags, flags)
        for visited, taken in zip(states, actions, strict=True)
    )
    uniform = np.full((n_states, n_actions), 1 / n_actions)
    policy = sb.greedy_policy(rng.random(uniform.shape), 0.8)
    return sb.Dataset.from_episodes(episodes, n_states, n_actions), policy, uniform


def main() -> None:
    cases = [(taxi(), 20), (tangle(), 1)]
    print("| Estimator | 500 Taxi episodes | 10,000 states |\n|:--|--:|--:|")
    for name, estimator in sb.ope.ESTIMATORS.items():
        cells = []
        for (data, policy, behavior), repeats in cases:
            needs_behavior = "behavior" in (estimator.__kwdefaults__ or {})
            options = {"behavior": behavior} if needs_behavior else {}
            call = partial(estimator, data, policy, GAMMA, **options)
            seconds = min(timeit.repeat(call, timer=time.process_time, repeat=repeats, number=1))
            cells.append(f"{1e3 * seconds:,.1f} ms")
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
