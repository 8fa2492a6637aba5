"""Minari datasets written by Minari alone, as another author's would be."""

import json
import warnings

import gymnasium as gym
import h5py
import minari
import numpy as np
from minari.data_collector import EpisodeBuffer

FOREIGN = "them/logs-v0"


def played(env, episodes=4):
    """Buffers of uniform play, with Gymnasium's integer rewards."""
    buffers = []
    env.action_space.seed(0)
    for seed in range(episodes):
        observations, steps = [env.reset(seed=seed)[0]], []
        while not steps or not any(steps[-1][2:]):
            action = env.action_space.sample()
            observation, *outcome, _ = env.step(action)
            observations.append(observation)
            steps.append((action, *outcome))
        buffers.append(buffer(observations, *zip(*steps, strict=True)))
    return buffers


def buffer(observations, actions, rewards, terminations, truncations):
    return EpisodeBuffer(
        observations=np.array(observations),
        actions=np.array(actions),
        rewards=list(rewards),
        terminations=list(terminations),
        truncations=list(truncations),
        infos={"prob": [1.0] * len(observations)},
    )


def write_foreign(env=None, buffers=None, dataset_id=FOREIGN, **options):
    env = env or gym.make("Taxi-v4", max_episode_steps=12)
    if env.spec is None:
        options |= {"observation_space": env.observation_space, "action_space": env.action_space}
    with warnings.catch_warnings(action="ignore"):  # Minari asks for an author, a link and so on
        return minari.create_dataset_from_buffers(
            dataset_id, buffers or played(env), env=env if env.spec else None, **options
        )


def edit_metadata(store, dataset_id=FOREIGN, *, drop=(), spec=None, **changes):
    path = store / dataset_id / "data" / "metadata.json"
    metadata = {k: v for k, v in json.loads(path.read_bytes()).items() if k not in drop} | changes
    for key in ("env_spec", "eval_env_spec"):
        if spec and key in metadata:
            metadata[key] = json.dumps(json.loads(metadata[key]) | spec)
    path.write_bytes(json.dumps(metadata).encode())


def hdf5_path(store, dataset_id=FOREIGN):
    return store / dataset_id / "data" / "main_data.hdf5"


def edit_step(store, dataset_id, episode, column, step, value):
    with h5py.File(hdf5_path(store, dataset_id), "a") as file:
        file[f"episode_{episode}/{column}"][step] = value
