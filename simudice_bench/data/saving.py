"""Storing any dataset under an id."""

from dataclasses import replace

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.env_spec import describe_env
from simudice_bench.data.episode import check_size
from simudice_bench.data.minari.store import is_stored
from simudice_bench.data.minari.writer import check_place, write_minari
from simudice_bench.data.scoring import dataset_task
from simudice_bench.data.suites import suite_of
from simudice_bench.envs.environments import EnvLike, make_env
from simudice_bench.errors import BenchError
from simudice_bench.mdp.task import Task


def check_free(dataset_id: str, overwrite: bool) -> None:
    """Refuse an id that cannot be written, before any work is spent on its dataset."""
    check_place(dataset_id)
    if suite_of(dataset_id.casefold()):
        raise BenchError(f"{dataset_id} is a standard dataset and never changes. Use another id.")
    if is_stored(dataset_id) and not overwrite:
        raise _taken(dataset_id)


def save_dataset(data: Dataset, dataset_id: str, env: EnvLike | None, overwrite: bool) -> Dataset:
    check_free(dataset_id, overwrite)
    check_size(dataset_id, data.n_episodes, len(data))
    origin = replace(data.origin, id=dataset_id)
    if env is None:
        task = _own_task(data)
    else:
        task = dataset_task(data, env)
        origin = replace(origin, env_spec=describe_env(make_env(env), task))
    if task:
        origin = replace(origin, task=task, table_checksum=task.table.checksum)
    if (origin.recipe or {}).get("episodes", data.n_episodes) != data.n_episodes:
        origin = replace(origin, recipe=None)  # it describes the dataset that this is a part of
    data = data.altered(origin=origin, horizon=task.horizon if task else data.horizon)
    floor, optimum = (task.floor, task.optimum) if task else (None, None)
    if not write_minari(dataset_id, data, floor, optimum, overwrite=overwrite):
        raise _taken(dataset_id)
    return data


def _own_task(data: Dataset) -> Task | None:
    """None for logs without an environment, or with one that cannot be made here."""
    try:
        return data.own_task()
    except BenchError:
        if data.origin.task:
            raise
        return None


def _taken(dataset_id: str) -> BenchError:
    return BenchError(
        f"{dataset_id} already exists. Use a new version (-vN), or replace it with "
        "overwrite=True (--overwrite)."
    )
