"""Writing a dataset to the Minari store, whole or not at all."""

import io
import json
import shutil
from functools import lru_cache
from pathlib import Path
from typing import Any

import gymnasium as gym
import h5py
import minari
import numpy as np
from filelock import FileLock
from gymnasium.envs.registration import EnvSpec
from h5py import h5a, h5d, h5g, h5s, h5t
from minari.dataset.minari_storage import MinariStorage

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.minari import cache
from simudice_bench.data.minari.observations import observation_box, real_observations
from simudice_bench.data.minari.store import (
    BEHAVIOR_FILE,
    EXTRAS_FILE,
    METADATA_KEY,
    dataset_folder,
    is_stored,
    store_root,
)
from simudice_bench.data.packing import pack_extras
from simudice_bench.errors import BenchError
from simudice_bench.files import write_atomically

FORMAT_VERSION = 1


def check_place(dataset_id: str) -> None:
    """Refuse an id that would hide other datasets or break Minari's listing of the store."""
    folder, parts = dataset_folder(dataset_id), dataset_id.split("/")
    if "data" in parts:
        raise BenchError(f"Minari cannot list a namespace called 'data'. Rename {dataset_id!r}.")
    for depth in range(1, len(parts)):
        if is_stored(parent := "/".join(parts[:depth])):
            raise BenchError(f"{parent} is a dataset, so it cannot be a namespace. Use another id.")
    contents = {path.name for path in folder.glob("*")} - {cache.FILE_NAME}
    if contents and not is_stored(dataset_id):
        raise BenchError(f"{folder} holds something that is not a dataset. Use another id.")


def write_minari(
    dataset_id: str,
    data: Dataset,
    floor: float | None,
    optimum: float | None,
    *,
    overwrite: bool = False,
) -> bool:
    """Store `data`. Returns False, having written nothing, if the id is taken."""
    check_place(dataset_id)
    folder = dataset_folder(dataset_id)
    # Minari ignores folders that start with a dot. The lock dies with its process.
    workshop = store_root() / ".simudice-bench" / dataset_id.replace("/", ".")
    workshop.mkdir(parents=True, exist_ok=True)
    draft, replaced = workshop / "draft", workshop / "replaced"
    with FileLock(workshop / "lock"):
        _put_back(replaced, folder)
        if is_stored(dataset_id) and not overwrite:
            return False
        try:
            for leftover in (draft, replaced):
                shutil.rmtree(leftover, ignore_errors=True)
            draft.mkdir()
            _write_draft(draft / "data", dataset_id, data, floor, optimum)
            _make_namespaces(dataset_id)
            if folder.exists():
                folder.rename(replaced)
            draft.rename(folder)
            shutil.rmtree(replaced, ignore_errors=True)
            cache.write_cache(dataset_id, data, cache.stamp(dataset_id))
        finally:
            _put_back(replaced, folder)
            shutil.rmtree(draft, ignore_errors=True)
    return True


def _put_back(replaced: Path, folder: Path) -> None:
    """Undo a replacement that was stopped between its two renames."""
    if replaced.exists() and not folder.exists():
        replaced.rename(folder)


def _write_draft(
    path: Path, dataset_id: str, data: Dataset, floor: float | None, optimum: float | None
) -> None:
    origin = data.origin
    real = real_observations(origin.task)
    states = gym.spaces.Discrete(data.n_states, start=origin.first_state)
    storage = MinariStorage.new(
        path,
        observation_space=states if real is None else observation_box(real),
        action_space=gym.spaces.Discrete(data.n_actions, start=origin.first_action),
        env_spec=_env_spec(dataset_id, data),
    )
    tables: dict[str, Any] = {"behavior": origin.behavior, "behavior_q": origin.behavior_q}
    np.savez_compressed(path / BEHAVIOR_FILE, **{k: v for k, v in tables.items() if v is not None})
    if extras := pack_extras(data):
        np.savez_compressed(path / EXTRAS_FILE, **extras)
    _write_episodes(path / "main_data.hdf5", data)
    storage.update_metadata(
        {
            "dataset_id": dataset_id,
            "total_episodes": data.n_episodes,
            "total_steps": len(data),
            "dataset_size": storage.get_size(),
            "minari_version": minari.__version__,
            "author": {"simudice-bench"},
            "algorithm_name": _algorithm(data),
            "description": f"Tabular episodes of at most {data.horizon} steps.",
            **({} if floor is None else {"ref_min_score": floor, "ref_max_score": optimum}),
            **_evaluation_env(dataset_id, data),
            METADATA_KEY: {
                "format_version": FORMAT_VERSION,
                "checksum": data.checksum,
                "table_checksum": origin.table_checksum,
                "recipe": origin.recipe,
                "horizon": data.horizon,
            },
        }
    )


def _evaluation_env(dataset_id: str, data: Dataset) -> dict[str, str]:
    """The metadata for `recover_environment(eval_env=True)`, where the task is held out."""
    task = data.origin.task
    spec = task and task.training and _env_spec(dataset_id, data, held_out=True)
    return {"eval_env_spec": spec.to_json()} if spec else {}


def _env_spec(dataset_id: str, data: Dataset, **options: bool) -> EnvSpec | None:
    """What Minari's `recover_environment` makes. Our own reader never calls it."""
    origin = data.origin
    if origin.env_spec:
        return EnvSpec.from_json(json.dumps(origin.env_spec))
    if origin.task is None or origin.first_state or origin.first_action:
        return None
    return EnvSpec(
        "simudice/Stored-v0",
        "simudice_bench.data.minari.recovery:recover_env",
        max_episode_steps=data.horizon,
        kwargs={"dataset_id": dataset_id, "table_checksum": origin.task.table.checksum, **options},
    )


def _write_episodes(path: Path, data: Dataset) -> None:
    """Minari's HDF5 layout, built in memory: on a full disk, HDF5 crashes the interpreter."""
    origin, content = data.origin, io.BytesIO()
    real = real_observations(origin.task)
    with h5py.File(content, "w", track_order=True) as file:
        for index, episode in enumerate(data.episodes()):
            attributes = {b"id": index, b"total_steps": len(episode.actions)}
            if origin.reset_seeds is not None:
                attributes[b"seed"] = origin.reset_seeds[index]
            states = episode.observations
            columns = {
                b"observations": states + origin.first_state if real is None else real[states],
                b"actions": episode.actions + origin.first_action,
                b"rewards": episode.rewards,
                b"terminations": episode.terminated,
                b"truncations": episode.truncated,
            }
            _write_group(h5g.create(file.id, b"episode_%d" % index), attributes, columns)
    path.write_bytes(content.getbuffer())


def _write_group(
    group: h5g.GroupID, attributes: dict[bytes, int], columns: dict[bytes, np.ndarray]
) -> None:
    """Through h5py's low-level interface, which is several times faster on small arrays."""
    for name, value in attributes.items():
        number = np.array(value, np.int64)
        kind, space = _layout(number.dtype, number.shape)
        h5a.create(group, name, kind, space).write(number, kind)
    for name, column in columns.items():
        kind, space = _layout(column.dtype, column.shape)
        h5d.create(group, name, kind, space).write(space, space, column, kind)
    h5g.create(group, b"infos")  # empty, since Gymnasium's `prob` leaks the true dynamics


@lru_cache(maxsize=1_024)
def _layout(dtype: np.dtype, shape: tuple[int, ...]) -> tuple[h5t.TypeID, h5s.SpaceID]:
    return h5t.py_create(dtype, logical=True), h5s.create_simple(shape)


def _algorithm(data: Dataset) -> str:
    recipe = data.origin.recipe or {}
    if data.origin.behavior_q is None or "training_episodes" not in recipe:
        return "Unknown" if data.origin.behavior is None and not recipe else "A given policy"
    if not recipe["training_episodes"]:
        return "Uniform random"
    learner = "Dyna-Q" if recipe["planning_steps"] else "Q-learning"
    return f"{learner}, epsilon-greedy at {recipe['epsilon']:g}"


def _make_namespaces(dataset_id: str) -> None:
    folder = store_root()
    for part in dataset_id.split("/")[:-1]:
        folder /= part
        if not (marker := folder / "namespace_metadata.json").exists():
            write_atomically(marker, "{}")
