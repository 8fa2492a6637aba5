"""A dataset, and what a user can do with one."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from simudice_bench.data import exports
from simudice_bench.data.checks import STEP_COLUMNS
from simudice_bench.data.columns import Columns
from simudice_bench.data.episode import Episode, flatten_episodes
from simudice_bench.data.importing.columns import ColumnNames
from simudice_bench.data.origin import Origin
from simudice_bench.errors import BenchError, check_integer
from simudice_bench.seeding import stream

if TYPE_CHECKING:
    import gymnasium as gym
    import pandas as pd
    from tianshou.data import ReplayBuffer

    from simudice_bench.envs.environments import EnvLike
    from simudice_bench.mdp.task import Task


class Dataset(Columns):
    """Whole episodes, one after another. The arrays are checked, and become read-only."""

    @classmethod
    def from_episodes(
        cls,
        episodes: Iterable[Episode],
        n_states: int,
        n_actions: int,
        horizon: int = 100,
        origin: Origin | None = None,
    ) -> "Dataset":
        """Check episodes and join them. One that ends without a flag counts as truncated."""
        origin = origin or Origin()
        columns = flatten_episodes(episodes, origin)
        return cls(
            **columns, n_states=n_states, n_actions=n_actions, horizon=horizon, origin=origin
        )

    @classmethod
    def from_frame(
        cls,
        frame: "pd.DataFrame",
        *,
        horizon: int | None = None,
        last_row_terminates: bool = False,
        **columns: Unpack[ColumnNames],
    ) -> "Dataset":
        """A log with a row for each step, whose states and actions may be any labels.

        Name the columns with `state`, `action`, `reward`, `next_state`, `episode`, `step`,
        `terminated`, `truncated` and `propensity`, unless they have usual names.
        """
        from simudice_bench.data.importing.log import frame_rows, understand  # pandas is slow

        log = understand(frame_rows(frame, columns), horizon, last_row_terminates)
        return cls(**log.fields_with_warning())

    @classmethod
    def from_file(
        cls,
        path: str | PathLike,
        *,
        horizon: int | None = None,
        last_row_terminates: bool = False,
        encoding: str = "utf-8",
        **columns: Unpack[ColumnNames],
    ) -> "Dataset":
        """`from_frame` for a CSV, TSV, Parquet or Excel file, or `from_d4rl` for a .npz file."""
        from simudice_bench.data.importing.files import read_log

        log = read_log(path, columns, horizon, last_row_terminates, encoding)
        return cls(**log.fields_with_warning())

    @classmethod
    def from_d4rl(
        cls,
        arrays: Any,
        *,
        horizon: int | None = None,
        last_row_terminates: bool = False,
        **columns: Unpack[ColumnNames],
    ) -> "Dataset":
        """`from_frame` for a dictionary of arrays, as D4RL has them, or for a Tianshou buffer."""
        from simudice_bench.data.importing.arrays import understand_arrays

        log = understand_arrays(arrays, columns, horizon, last_row_terminates)
        return cls(**log.fields_with_warning())

    def __repr__(self) -> str:
        name = f"{self.origin.id}: " if self.origin.id else ""
        return (
            f"<Dataset {name}{self.n_episodes} episodes, {len(self)} steps, "
            f"{self.n_states} states, {self.n_actions} actions>"
        )

    def sample(self, episodes: int, seed: int = 0) -> "Dataset":
        """Whole episodes, as the harness draws them: the first of the order that `seed` gives."""
        if check_integer("episodes", episodes, 1) > self.n_episodes:
            raise BenchError(
                f"Cannot draw {episodes} episodes from {self.n_episodes}. Ask for at most that."
            )
        keys = stream("order", self.checksum, check_integer("seed", seed)).random(self.n_episodes)
        chosen = np.flatnonzero(keys <= np.partition(keys, episodes - 1)[episodes - 1])
        return self.select(chosen[keys[chosen].argsort(kind="stable")][:episodes])

    def select(self, episodes: np.ndarray) -> "Dataset":
        """A copy of the episodes with these indices, in that order. Indices may repeat."""
        lengths = self.episode_lengths[episodes]
        shifts = self.episode_starts[episodes] - (lengths.cumsum() - lengths)
        rows = np.arange(lengths.sum()) + np.repeat(shifts, lengths)
        origin = self.origin
        if origin.reset_seeds is not None:
            origin = replace(origin, reset_seeds=origin.reset_seeds[episodes])
        columns = {name: getattr(self, name).take(rows) for name in STEP_COLUMNS}
        if self.propensities is not None:
            columns["propensities"] = self.propensities[rows]
        return self.altered(**columns, episode_lengths=lengths, origin=origin)

    def anonymous(self) -> "Dataset":
        """What an agent may see: the episodes, the sizes of the spaces, horizon and features."""
        return self.altered(
            origin=Origin(), propensities=None, state_labels=None, action_labels=None
        )

    def own_task(self) -> "Task":
        """What the data is scored on. `evaluate` and `make_task` call this."""
        return self._task

    @cached_property
    def _task(self) -> "Task":
        from simudice_bench.data.scoring import dataset_task  # Gymnasium is slow to import

        return dataset_task(self)

    def own_env(self) -> "gym.Env":
        """A new environment like the one that logged the data. `make_env` calls this."""
        from simudice_bench.data.scoring import dataset_env

        return dataset_env(self)

    def save(
        self, dataset_id: str, env: "EnvLike | None" = None, *, overwrite: bool = False
    ) -> "Dataset":
        """Write to the Minari store, and return the dataset as it is stored.

        `env` is the environment that logged the data, if the dataset does not know its own.
        """
        from simudice_bench.data.saving import save_dataset  # Minari is slow to import

        return save_dataset(self, dataset_id, env, overwrite)

    def to_d4rl(self, *, one_hot: bool = False, features: bool = True) -> dict[str, Any]:
        """D4RL's arrays, with `n_states` and `n_actions`. No step is both terminal and timeout.

        An observation is the state's `features` where the dataset has them, and else its number.
        """
        return exports.to_d4rl(self, one_hot, features)

    def to_npz(
        self,
        path: str | PathLike,
        *,
        one_hot: bool = False,
        features: bool = True,
        overwrite: bool = False,
    ) -> Path:
        """Write `to_d4rl` to a compressed file for `numpy.load`."""
        return exports.to_npz(self, path, one_hot, features, overwrite)

    def to_pandas(self) -> "pd.DataFrame":
        """One row for each step, with Gymnasium's two flags."""
        return exports.to_pandas(self)

    def to_csv(self, path: str | PathLike, *, overwrite: bool = False) -> Path:
        """Write `to_pandas` to a file."""
        return exports.to_csv(self, path, overwrite)

    def to_tianshou(
        self, *, seed: int = 0, one_hot: bool = False, features: bool = True
    ) -> "ReplayBuffer":
        """A full Tianshou buffer, whose draws depend on `seed` alone."""
        return exports.to_tianshou(self, seed, one_hot, features)
