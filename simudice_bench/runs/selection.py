"""The options of a run choose its datasets, sizes and seeds."""

from collections.abc import Mapping
from operator import length_hint
from typing import Any

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.loading import check_known
from simudice_bench.data.sources import open_source
from simudice_bench.data.suites import SUITES
from simudice_bench.errors import BenchError, check_choice, check_integer, one_or_many
from simudice_bench.harness.grids import Grid
from simudice_bench.harness.options import Options
from simudice_bench.harness.track import Track
from simudice_bench.limits import MAX_EPISODES, MAX_TRIALS
from simudice_bench.progress import progress_bar


class Selection:
    """The datasets that the options choose, checked before any is loaded."""

    def __init__(self, options: Options, track: Track, methods: int) -> None:
        self._options, self._track, self._sizes = options, track, _sizes(options.episodes)
        self.datasets = _datasets(options.suite, options.datasets)
        known, env = {*self.datasets, *map(_id, self.datasets)}, options.env
        if isinstance(env, Mapping) and (strays := env.keys() - known):
            raise BenchError(f"env names {strays.pop()!r}, which is not a dataset of this run.")
        standard = [track.standard_grid(_id(each)) for each in self.datasets]
        trials = sum(len(self._sizes or sizes) * (options.seeds or n) for sizes, n in standard)
        rows = methods * trials * len(track.schema.cases)
        check_integer("The number of trials", rows, 1, MAX_TRIALS)
        self._grids: dict[str, Grid] = {}

    def grids(self) -> list[Grid]:
        """Load and check each dataset, the first time that this is called."""
        if not self._grids:
            with progress_bar("Datasets", len(self.datasets)) as advance:
                for grid in map(self._open, self.datasets):
                    if self._grids.setdefault(grid.source.id, grid).dataset != grid.dataset:
                        raise BenchError(
                            f"{grid.source.id} is given twice, to be scored in two ways. "
                            "Give it once."
                        )
                    advance()
        return list(self._grids.values())

    def _open(self, dataset: str | Dataset) -> Grid:
        env = self._options.env
        if isinstance(env, Mapping):
            env = env.get(dataset, env.get(_id(dataset)))
        source = open_source(dataset, env, fresh=self._options.fresh)
        (standard, seeds), most = self._track.standard_grid(source.id), source.n_episodes
        sizes = self._sizes or tuple(size for size in standard if size <= most) or (most,)
        if sizes[-1] > most:
            raise BenchError(
                f"Cannot draw {sizes[-1]} episodes: {source.id} has {most} episodes. "
                "Ask for at most that many."
            )
        return Grid(source, self._track.dataset_key(source), sizes, self._options.seeds or seeds)


def _id(dataset: str | Dataset) -> str:
    return dataset if isinstance(dataset, str) else dataset.origin.id or ""


def _datasets(suite: Any, datasets: Any) -> list[str | Dataset]:
    suites = [] if suite is None else one_or_many(suite)
    for name in suites:
        check_choice("suite", name, SUITES)
    members = [dataset_id for name in suites for dataset_id in SUITES[name]]
    chosen = members if datasets is None else one_or_many(datasets)
    if not chosen:
        raise BenchError("No dataset was given. Give dataset ids, or the name of a suite.")
    for each in chosen:
        if not isinstance(each, str | Dataset):
            raise BenchError(f"datasets takes ids such as 'me/lake-v0' or Datasets, not {each!r}.")
        if isinstance(each, str):
            check_known(each)
        if suites and each not in members:
            raise BenchError(
                f"{each} is not in the suite {' or '.join(suites)}. Give only one of the two."
            )
    return list(dict.fromkeys(chosen))


def _sizes(episodes: Any) -> tuple[int, ...] | None:
    if episodes is None:
        return None
    check_integer("The number of sizes", length_hint(episodes), 0, MAX_EPISODES)
    sizes = {check_integer("episodes", size, 1, MAX_EPISODES) for size in one_or_many(episodes)}
    if not sizes:
        raise BenchError("episodes is empty. Give sizes, or leave it out for the standard ones.")
    return tuple(sorted(sizes))
