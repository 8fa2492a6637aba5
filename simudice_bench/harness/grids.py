"""Which datasets, sizes and seeds a run covers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from operator import length_hint
from typing import Any

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.loading import check_known
from simudice_bench.data.sources import Source, open_source
from simudice_bench.data.suites import SUITES
from simudice_bench.errors import BenchError, check_choice, check_integer, one_or_many
from simudice_bench.harness.track import Grid, Track
from simudice_bench.limits import MAX_EPISODES, MAX_TRIALS
from simudice_bench.progress import progress_bar


@dataclass(frozen=True)
class Selection:
    """A run's options, checked before anything is loaded."""

    datasets: list[str | Dataset]
    sizes: tuple[int, ...] | None
    seeds: int | None
    env: Any = None
    fresh: bool = False

    @classmethod
    def of(
        cls,
        suite: Any,
        datasets: Any,
        episodes: Iterable[int] | int | None = None,
        seeds: int | None = None,
        env: Any = None,
        fresh: bool = False,
    ) -> "Selection":
        """The given datasets; without any, those of the suites."""
        chosen = _choose_datasets(suite, datasets)
        if isinstance(env, Mapping) and (strays := env.keys() - {*chosen, *map(_id, chosen)}):
            raise BenchError(f"env names {strays.pop()!r}, which is not a dataset of this run.")
        seeds = None if seeds is None else check_integer("seeds", seeds, 1)
        return cls(chosen, _choose_sizes(episodes), seeds, env, fresh)

    def check_size(self, track: Track, methods: int) -> None:
        standard = [track.standard_grid(_id(each)) for each in self.datasets]
        trials = sum(len(self.sizes or sizes) * (self.seeds or seeds) for sizes, seeds in standard)
        rows = methods * trials * len(track.schema.cases)
        check_integer("The number of trials", rows, 1, MAX_TRIALS)

    def open(self, track: Track) -> list[Grid]:
        """Load and check each dataset."""
        grids: dict[str, Grid] = {}
        with progress_bar("Datasets", len(self.datasets)) as advance:
            for each in self.datasets:
                env = self.env
                env = env.get(each, env.get(_id(each))) if isinstance(env, Mapping) else env
                source = open_source(each, env, fresh=self.fresh)
                sizes, seeds = track.standard_grid(source.id)
                setting, sizes = track.dataset_key(source), self._fitting(sizes, source)
                grid = grids.setdefault(
                    source.id, Grid(source, setting, sizes, self.seeds or seeds)
                )
                if grid.dataset != setting:
                    raise BenchError(
                        f"{source.id} is given twice, to be scored in two ways. Give it once."
                    )
                advance()
        return list(grids.values())

    def _fitting(self, standard: tuple[int, ...], source: Source) -> tuple[int, ...]:
        """The given sizes, or else the standard ones that the source can fill."""
        most = source.n_episodes
        if self.sizes and self.sizes[-1] > most:
            raise BenchError(
                f"Cannot draw {self.sizes[-1]} episodes: {source.id} has {most} episodes. "
                "Ask for at most that many."
            )
        return self.sizes or tuple(size for size in standard if size <= most) or (most,)


def _id(dataset: str | Dataset) -> str:
    return dataset if isinstance(dataset, str) else dataset.origin.id or ""


def _choose_datasets(suite: Any, datasets: Any) -> list[str | Dataset]:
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


def _choose_sizes(episodes: Any) -> tuple[int, ...] | None:
    if episodes is None:
        return None
    check_integer("The number of sizes", length_hint(episodes), 0, MAX_EPISODES)
    sizes = {check_integer("episodes", size, 1, MAX_EPISODES) for size in one_or_many(episodes)}
    if not sizes:
        raise BenchError("episodes is empty. Give sizes, or leave it out for the standard ones.")
    return tuple(sorted(sizes))
