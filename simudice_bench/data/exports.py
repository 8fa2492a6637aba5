"""A dataset in the forms that other libraries take. `Dataset` has a method for each."""

from __future__ import annotations

import importlib
import io
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from simudice_bench.data.columns import Columns
from simudice_bench.errors import BenchError, check_integer
from simudice_bench.files import write_atomically

if TYPE_CHECKING:
    import pandas as pd
    from tianshou.data import ReplayBuffer

MAX_ONE_HOT_BYTES = 2**31  # observations and next observations together
SEED_LIMIT = 2**32  # Tianshou samples with NumPy's RandomState


def to_d4rl(data: Columns, one_hot: bool) -> dict[str, Any]:
    observations, next_observations = _observations(data, one_hot)
    return {
        "observations": observations,
        "actions": data.actions.copy(),
        "rewards": data.rewards.copy(),
        "next_observations": next_observations,
        "terminals": data.terminated.copy(),
        # A step that terminates at the time limit has no future, and d3rlpy refuses both flags.
        "timeouts": data.truncated & ~data.terminated,
        **_sizes(data),
    }


def to_npz(data: Columns, path: str | PathLike, one_hot: bool, overwrite: bool) -> Path:
    path = _free_path(path, overwrite)
    content = io.BytesIO()
    np.savez_compressed(content, **to_d4rl(data, one_hot))
    write_atomically(path, content.getvalue())
    return path


def to_pandas(data: Columns) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(
        {
            "episode": data.episode_ids,
            "step": data.steps,
            "state": data.states,
            "action": data.actions,
            "reward": data.rewards,
            "next_state": data.next_states,
            "terminated": data.terminated,
            "truncated": data.truncated,
            **_sizes(data),
        }
    )


def to_csv(data: Columns, path: str | PathLike, overwrite: bool) -> Path:
    path = _free_path(path, overwrite)
    write_atomically(path, to_pandas(data).to_csv(index=False, lineterminator="\n"))
    return path


def to_tianshou(data: Columns, seed: int, one_hot: bool) -> ReplayBuffer:
    seed = check_integer("seed", seed, 0, SEED_LIMIT - 1)
    require_tianshou()
    from tianshou.data import Batch, ReplayBuffer

    observations, next_observations = _observations(data, one_hot)
    # Not `ReplayBuffer.from_data`, which takes no seed and ends an episode at the first step.
    buffer = ReplayBuffer(len(data), random_seed=seed)
    buffer.set_batch(
        Batch(
            obs=observations,
            act=data.actions.copy(),
            rew=data.rewards.copy(),
            terminated=data.terminated.copy(),
            truncated=data.truncated.copy(),
            done=data.terminated | data.truncated,
            obs_next=next_observations,
        )
    )
    buffer._size, buffer.last_index = len(data), np.array([len(data) - 1])
    vars(buffer).update(_sizes(data))
    return buffer


def require_tianshou() -> None:
    """Import Tianshou, or say how to install it."""
    try:
        importlib.import_module("tianshou")
    except ImportError as error:
        raise BenchError(
            f"This needs the `tianshou` extra ({error}). Install simudice-bench[tianshou]; "
            'in a checkout, run: pip install -e ".[tianshou]"'
        ) from error


def _sizes(data: Columns) -> dict[str, int]:
    """Every export carries these, since the data need not hold every state or action."""
    return {"n_states": data.n_states, "n_actions": data.n_actions}


def _observations(data: Columns, one_hot: bool) -> tuple[np.ndarray, np.ndarray]:
    if not one_hot:
        return data.states.copy(), data.next_states.copy()
    size = 2 * len(data) * data.n_states * np.dtype(np.float32).itemsize
    if size > MAX_ONE_HOT_BYTES:
        raise BenchError(
            f"One-hot observations for {len(data):,} steps and {data.n_states:,} states take "
            f"{size / 2**30:.1f} GiB, past the limit of {MAX_ONE_HOT_BYTES / 2**30:g} GiB. "
            "Export fewer episodes, or state numbers and encode each batch as you train."
        )
    encoded = np.zeros((2, len(data), data.n_states), np.float32)
    encoded[0, np.arange(len(data)), data.states] = 1
    encoded[1, np.arange(len(data)), data.next_states] = 1
    return encoded[0], encoded[1]


def _free_path(path: str | PathLike, overwrite: bool) -> Path:
    path = Path(path)
    if path.is_dir():
        raise BenchError(f"{path} is a folder. Give the name of a file to write.")
    if path.exists() and not overwrite:
        raise BenchError(
            f"{path} already exists. Use another name, or replace it with "
            "overwrite=True (--overwrite)."
        )
    return path
