"""Generating a dataset into the Minari store."""

from typing import Any

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.recipe import collect_dataset
from simudice_bench.data.saving import check_free
from simudice_bench.envs.environments import EnvLike


def generate_dataset(
    dataset_id: str,
    env: EnvLike,
    *,
    epsilon: float | None = None,
    episodes: int = 1_000,
    seed: int = 0,
    horizon: int | None = None,
    behavior: Any = None,
    training_episodes: int = 10_000,
    planning_steps: int = 0,
    stop_at_score: float | None = None,
    overwrite: bool = False,
) -> Dataset:
    """Train a behaviour (or take `behavior`), log its episodes and store them under an id.

    `epsilon` is the share of uniform actions: by default 0.1 for a learned behaviour and 0 for a
    given one. With `planning_steps`, Dyna-Q trains the behaviour in place of Q-learning.
    """
    check_free(dataset_id, overwrite)
    data = collect_dataset(
        env,
        behavior=behavior,
        epsilon=epsilon,
        episodes=episodes,
        seed=seed,
        horizon=horizon,
        training_episodes=training_episodes,
        planning_steps=planning_steps,
        stop_at_score=stop_at_score,
    )
    return data.save(dataset_id, overwrite=overwrite)
