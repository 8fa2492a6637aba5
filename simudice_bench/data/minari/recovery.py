"""The entry point that Minari's `recover_environment` calls for a dataset with its own table.

Stored datasets name this function, so it cannot move.
"""

import gymnasium as gym

from simudice_bench.data.loading import load_dataset
from simudice_bench.data.minari.observations import observation_box, real_observations
from simudice_bench.envs.environments import make_env
from simudice_bench.errors import BenchError


def recover_env(dataset_id: str, table_checksum: str, held_out: bool = False) -> gym.Env:
    """It gives the observations that are stored."""
    data = load_dataset(dataset_id)
    if data.own_task().table.checksum != table_checksum:
        raise BenchError(
            f"This dataset was saved as {dataset_id}, which now holds another table. "
            "Use simudice_bench.make_env(simudice_bench.load_dataset(id)) with its present id."
        )
    task = data.own_task()
    real = real_observations(task)
    if real is None:
        return data.own_env()
    env = make_env(task if held_out else task.logged_in)
    return gym.wrappers.TransformObservation(
        env, lambda state: real[state].copy(), observation_box(real)
    )
