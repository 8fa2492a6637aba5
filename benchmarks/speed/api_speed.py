"""Every call of the Python interface, on usual, large and unfamiliar inputs.

Usage: api_speed.py [rivals|calls]. `calls` needs the tianshou extra. `rivals` includes Minari's
DataCollector where jax is installed.
"""

import sys
import time
import tracemalloc
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

import gymnasium as gym
import minari
import numpy as np
from gymnasium.envs.toy_text.frozen_lake import generate_random_map
from ope_speed import TABULAR, estimate
from timing import best_time, fit, header, row, scratch, shown

import simudice_bench as sb
from simudice_bench.data.minari.reader import read_minari
from simudice_bench.mdp.dynamic_programming import optimal_values
from simudice_bench.tracks.agents import agent_registry

sys.path.append(str(Path(__file__).parents[2] / "tests"))
from support import RandomMDP

TAXIS = {"Taxi, 1,000 episodes": 1_000, "10,000": 10_000}
INPUTS = [*TAXIS, "Lake", "50 actions"]


@cache
def inputs():
    """Each input's task, dataset and generation time."""
    desc = generate_random_map(100, p=0.98, seed=1)
    lake = gym.make("FrozenLake-v1", desc=desc, max_episode_steps=1_000)
    towards_goal = sb.greedy_policy(optimal_values(sb.make_task(lake).table, 1_000, 0.999), 0.3)
    recipes = [("taxi", {"epsilon": 0.4, "episodes": count}) for count in TAXIS.values()]
    recipes += [(lake, {"behavior": towards_goal}), (RandomMDP(1_000, 50, ending=0.02), {})]
    sb.generate_dataset("me/warm-v0", "taxi", episodes=1)
    made = []
    for number, (env, options) in enumerate(recipes):
        began = time.process_time()
        data = sb.generate_dataset(f"me/input{number}-v0", env, seed=7, **options)
        seconds = time.process_time() - began
        made.append((sb.make_task(env), data, seconds))
    return made


def peak_bytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def measure(label, make_call):
    """A row: the time on each input, and the growth with ten times the episodes."""
    calls = [make_call(task, data) for task, data, _ in inputs()]
    times = [best_time(call, 0.03) for call in calls]
    peaks = [peak_bytes(call) for call in calls[: len(TAXIS)]]
    row(label, *map(shown, times), growth(times), growth(peaks))


def growth(values):
    return f"{values[1] / values[0]:.1f}x"


def calls():
    header("Call", *INPUTS, "Time for 10x", "Memory for 10x")
    row("Steps", *(f"{len(data):,}" for _, data, _ in inputs()), "", "")
    times = [seconds for *_, seconds in inputs()]
    row("`generate_dataset`", *map(shown, times), growth(times), "")
    measure("`load_dataset`", lambda _, data: partial(sb.load_dataset, data.origin.id))
    measure("`sample`, half", lambda _, data: partial(data.sample, data.n_episodes // 2))
    for export in ("to_d4rl", "to_pandas", "to_tianshou"):
        measure(f"`{export}`", lambda _, data, export=export: getattr(data, export))
    for export in ("to_npz", "to_csv"):
        measure(f"`{export}`", lambda _, d, e=export: partial(getattr(d, e), e, overwrite=True))
    for name in agent_registry().defaults:
        measure(f"Fit `{name}`", lambda _, data, name=name: partial(fit, name, data))
    for name in TABULAR:
        measure(f"Estimate `{name}`", lambda _, d, n=name: partial(estimate, n, case(d)))
    measure("`evaluate`", lambda task, data: partial(sb.evaluate, target(data), task))


def target(data):
    return sb.greedy_policy(data.origin.behavior, 0.2)


def case(data):
    return data, target(data), data.origin.behavior


def numpy_dyna_q(data, rng):
    q = np.zeros((data.n_states, data.n_actions))
    for i in rng.integers(len(data), size=21 * len(data)):
        future = 0 if data.terminated[i] else q[data.next_states[i]].max()
        pair = data.states[i], data.actions[i]
        q[pair] += 0.1 * (data.rewards[i] + 0.99 * future - q[pair])


def dense_dualdice(data, policy, gamma=0.99):
    model = sb.empirical_model(data)
    flow = np.zeros((policy.size, data.n_states))
    np.add.at(flow, (model.pairs, model.next_states), model.probabilities * ~model.terminated)
    residual = np.eye(policy.size) - gamma * (flow[:, :, None] * policy).reshape(policy.size, -1)
    system = residual.T @ (model.counts.reshape(-1, 1) / len(data) * residual)
    first = (1 - gamma) * (model.start[:, None] * policy).ravel()
    return residual @ np.linalg.solve(system + 1e-8 * np.eye(policy.size), first)


def collect_with_minari(policy, episodes):
    env, rng = minari.DataCollector(sb.make_env("taxi")), np.random.default_rng(0)
    thresholds = policy.cumsum(axis=1)[:, :-1]
    for seed in range(episodes):
        state, done = env.reset(seed=seed)[0], False
        while not done:
            state, _, *ends, _ = env.step(int(thresholds[state].searchsorted(rng.random())))
            done = any(ends)
    env.create_dataset(f"me/collected{time.time_ns()}-v0")


def rivals():
    data = sb.generate_dataset("me/taxi-v0", "taxi", epsilon=0.4, seed=7)
    half, policy, rng = data.sample(500), target(data), np.random.default_rng(0)
    stored, env = minari.load_dataset("me/taxi-v0"), sb.make_env("taxi")
    generate = partial(sb.generate_dataset, "me/again-v0", "taxi", epsilon=0.4, overwrite=True)
    iterate = "`iterate_episodes`", lambda: list(stored.iterate_episodes())
    rollouts = "500 rollouts", partial(sb.rollout, policy, "taxi")
    contests = [
        (
            "Generate 1,000 episodes",
            generate,
            "`DataCollector`",
            partial(collect_with_minari, data.origin.behavior, 1_000),
        ),
        ("Load them", partial(sb.load_dataset, "me/taxi-v0"), *iterate),
        ("Load them the first time", partial(read_minari, "me/taxi-v0"), *iterate),
        ("`evaluate` by name", partial(sb.evaluate, policy, "taxi"), *rollouts),
        ("`evaluate` on a `gymnasium.Env`", partial(sb.evaluate, policy, env), *rollouts),
        (
            "Fit `dyna-q` on 500 episodes",
            partial(fit, "dyna-q", half),
            "A NumPy loop",
            partial(numpy_dyna_q, half, rng),
        ),
        (
            "Exact DualDICE on 500 episodes",
            partial(estimate, "dualdice", case(half)),
            "A dense solve",
            partial(dense_dualdice, half, policy),
        ),
    ]
    header("On Taxi at epsilon 0.4", "Time", "Otherwise", "Its time", "Ratio")
    for label, ours, other, theirs in contests[0 if find_spec("jax") else 1 :]:
        mine, rival = best_time(ours), best_time(theirs)
        row(label, shown(mine), other, shown(rival), f"{rival / mine:,.1f}x")


if __name__ == "__main__":
    with scratch():
        for part in sys.argv[1:] or ("rivals", "calls"):
            {"rivals": rivals, "calls": calls}[part]()
