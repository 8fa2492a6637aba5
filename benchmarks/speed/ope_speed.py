"""CPU time of each estimator, with its first count of the data. Run it with no arguments."""

import time
import timeit
from dataclasses import replace
from functools import partial

import numpy as np
from timing import header, row, shown

import simudice_bench as sb

GAMMA = 0.99
TABULAR = [name for name in sb.ope.ESTIMATORS if "neural" not in name]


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


def spread(n_states: int = 200_000) -> tuple[sb.Dataset, np.ndarray, np.ndarray | None]:
    """Taxi's episodes, with their states numbered far apart."""
    data, policy, behavior = taxi()
    gap, moved = n_states // data.n_states, {}
    for column in "states", "next_states":
        moved[column] = getattr(data, column) * gap
    data = replace(data.anonymous(), **moved, n_states=n_states)
    return data, policy.repeat(gap, axis=0), behavior.repeat(gap, axis=0)


def seconds(call, repeats: int) -> float:
    return min(timeit.repeat(call, timer=time.process_time, repeat=repeats, number=1))


def estimate(name: str, case: tuple, gamma: float = GAMMA):
    (data, policy, behavior), estimator = case, sb.ope.ESTIMATORS[name]
    options = {"behavior": behavior} if "behavior" in (estimator.__kwdefaults__ or {}) else {}
    return estimator(data.altered(), policy, gamma, **options)  # a copy, which is counted anew


def with_interval(name: str, case: tuple) -> None:
    estimate(name, case, 1).return_interval()


def main() -> None:
    small, large = taxi(), tangle()
    columns = "500 Taxi episodes", "Horizon 100, with an interval", "10,000 states"
    header("Estimator", *columns)
    for name in TABULAR:
        plain = seconds(partial(estimate, name, small), 20)
        both = seconds(partial(with_interval, name, small), 3)
        times = plain, both, seconds(partial(estimate, name, large), 1)
        row(f"`{name}`", *map(shown, times))


if __name__ == "__main__":
    main()
