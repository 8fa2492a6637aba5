"""The entry point that Minari's `recover_environment` calls for a dataset with its own table.

Stored datasets name this function, so it cannot move.
"""

import gymnasium as gym

from simudice_bench.data.loading import load_dataset
from simudice_bench.errors import BenchError


def recover_env(dataset_id: str, table_checksum: str) -> gym.Env:
    data = load_dataset(dataset_id)
    if data.own_task().table.checksum != table_checksum:
        raise BenchError(
            f"This dataset was saved as {dataset_id}, which now holds another table. "
            "Use simudice_bench.make_env(simudice_bench.load_dataset(id)) with its present id."
        )
    return data.own_env()
