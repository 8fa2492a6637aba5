"""Generating a dataset into the Minari store."""

from dataclasses import replace
from typing import Any

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.minari.store import is_stored
from simudice_bench.data.minari.writer import check_place, write_minari
from simudice_bench.data.recipe import collect_dataset
from simudice_bench.data.suites import STANDARD_IDS
from simudice_bench.envs.environments import EnvLike
from simudice_bench.errors import BenchError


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
    check_place(dataset_id)
    if dataset_id.casefold() in STANDARD_IDS:
        raise BenchError(f"{dataset_id} is a standard dataset and never changes. Use another id.")
    taken = BenchError(
        f"{dataset_id} already exists. Use a new version (-vN), or replace it with "
        "overwrite=True (--overwrite)."
    )
    if is_stored(dataset_id) and not overwrite:
        raise taken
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
    data = replace(data, origin=replace(data.origin, id=dataset_id))
    task = data.own_task()
    if not write_minari(dataset_id, data, task.floor, task.optimum, overwrite=overwrite):
        raise taken
    return data
