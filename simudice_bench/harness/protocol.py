"""The trial grid: which datasets, sizes and seeds a run covers."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.loading import check_known, load_dataset
from simudice_bench.data.scoring import behavior_return, dataset_task
from simudice_bench.data.suites import SUITES
from simudice_bench.errors import BenchError, check_choice, check_integer
from simudice_bench.limits import MAX_EPISODES
from simudice_bench.mdp.task import Task
from simudice_bench.results.trials import PROTOCOL, SIZES, Setting, rounded


@dataclass(frozen=True, eq=False)
class Problem:
    """A dataset that is ready for trials."""

    setting: Setting
    data: Dataset  # without its origin
    task: Task
    sizes: tuple[int, ...]


def choose_datasets(suite: str | None, datasets: Any) -> list[str]:
    """The given datasets; without any, the suite, which defaults to `paper`."""
    if suite is not None:
        check_choice("suite", suite, SUITES)
    if datasets is None:
        return list(SUITES[suite or "paper"])
    several = isinstance(datasets, Iterable) and not isinstance(datasets, str)
    ids = list(datasets) if several else [datasets]
    if not ids:
        raise BenchError("datasets is empty. Give dataset ids, or leave it out to run a suite.")
    for dataset_id in ids:
        if not isinstance(dataset_id, str):
            raise BenchError(f"datasets takes ids such as 'me/lake-v0', not {dataset_id!r}.")
        check_known(dataset_id)
        if suite is not None and dataset_id not in SUITES[suite]:
            raise BenchError(f"{dataset_id} is not in the suite {suite}. Give only one of the two.")
    return list(dict.fromkeys(ids))


def choose_sizes(episodes: Any) -> tuple[int, ...] | None:
    if episodes is None:
        return None
    given = episodes if isinstance(episodes, Iterable) else [episodes]
    sizes = sorted({check_integer("episodes", size, 1, MAX_EPISODES) for size in given})
    if not sizes:
        raise BenchError("episodes is empty. Give sizes, or leave it out for the standard ones.")
    return tuple(sizes)


def fitting_sizes(
    sizes: tuple[int, ...] | None, standard: tuple[int, ...], dataset_id: str, n_episodes: int
) -> tuple[int, ...]:
    """`sizes`, or else the standard ones that the dataset can fill."""
    if sizes and sizes[-1] > n_episodes:
        raise BenchError(
            f"Cannot draw {sizes[-1]} episodes: {dataset_id} has {n_episodes} episodes. "
            "Ask for at most that many."
        )
    return sizes or tuple(size for size in standard if size <= n_episodes) or (n_episodes,)


def prepare(dataset_id: str, sizes: tuple[int, ...] | None, env: Any = None) -> Problem:
    """Load and check a dataset."""
    data = load_dataset(dataset_id)
    task = dataset_task(data, env)
    if not task.has_scale:
        raise BenchError(
            f"{dataset_id} cannot be scored: at horizon {task.horizon}, no policy beats the floor "
            f"of {task.floor:g}. Generate it with a longer horizon, or on a harder task."
        )
    sizes = fitting_sizes(sizes, SIZES, dataset_id, data.n_episodes)
    setting = Setting(
        id=dataset_id,
        checksum=data.checksum,
        environment=task.table.checksum,
        horizon=task.horizon,
        protocol=PROTOCOL,
        floor=rounded(task.floor),
        optimum=rounded(task.optimum),
        behavior_return=rounded(behavior_return(data, task)),
    )
    return Problem(setting, replace(data.anonymous(), horizon=task.horizon), task, sizes)
