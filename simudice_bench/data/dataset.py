"""A dataset, and what a user can do with one."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from simudice_bench.data import exports
from simudice_bench.data.checks import STEP_COLUMNS
from simudice_bench.data.columns import Columns
from simudice_bench.data.episode import Episode, flatten_episodes
from simudice_bench.data.origin import Origin
from simudice_bench.errors import BenchError, check_integer
from simudice_bench.mdp.task import Task
from simudice_bench.seeding import stream

if TYPE_CHECKING:
    import gymnasium as gym
    import pandas as pd
    from tianshou.data import ReplayBuffer

    from simudice_bench.envs.environments import EnvLike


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
        columns = {name: getattr(self, name)[rows] for name in STEP_COLUMNS}
        if self.propensities is not None:
            columns["propensities"] = self.propensities[rows]
        return self.altered(**columns, episode_lengths=lengths, origin=origin)

    def anonymous(self) -> "Dataset":
        """What an agent may see: the episodes, the sizes of the spaces, horizon and features."""
        return self.altered(
            origin=Origin(), propensities=None, state_labels=None, action_labels=None
        )

    def own_task(self) -> Task:
        """What the data is scored on. `evaluate` and `make_task` call this."""
        return self._task

    @cached_property
    def _task(self) -> Task:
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

    def to_d4rl(self, *, one_hot: bool = False) -> dict[str, Any]:
        """D4RL's arrays, with `n_states` and `n_actions`. No step is both terminal and timeout."""
        return exports.to_d4rl(self, one_hot)

    def to_npz(
        self, path: str | PathLike, *, one_hot: bool = False, overwrite: bool = False
    ) -> Path:
        """Write `to_d4rl` to a compressed file for `numpy.load`."""
        return exports.to_npz(self, path, one_hot, overwrite)

    def to_pandas(self) -> "pd.DataFrame":
        """One row for each step, with Gymnasium's two flags."""
        return exports.to_pandas(self)

    def to_csv(self, path: str | PathLike, *, overwrite: bool = False) -> Path:
        """Write `to_pandas` to a file."""
        return exports.to_csv(self, path, overwrite)

    def to_tianshou(self, *, seed: int = 0, one_hot: bool = False) -> "ReplayBuffer":
        """A full Tianshou buffer, whose draws depend on `seed` alone."""
        return exports.to_tianshou(self, seed, one_hot)
