"""Boards: sets of methods that ran on the same datasets and sizes, and so can be ranked."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simudice_bench.data import suites
from simudice_bench.data.suites import DEFINITIONS, FRESH, SUITES
from simudice_bench.results.statistics import Interval, bounded_interval, seed_means
from simudice_bench.results.trials import Block, DatasetKey, MethodTrials, Scope

OWN_DATASETS = "own datasets"


@dataclass(frozen=True)
class Measure:
    """What a track's methods are ranked by."""

    name: str
    of: Callable[[Block], np.ndarray]  # (sizes, seeds)
    bounds: tuple[float, float]
    sign: int  # 1 if more is better, -1 if less is
    unit: str  # as it follows a number in a sentence
    digits: int
    standard_sizes: Callable[[str], tuple[int, ...]]  # of a dataset, in a whole comparison
    summary: Callable[[Sequence[np.ndarray]], float] | None = None  # in place of the mean

    def interval(self, grids: Sequence[np.ndarray]) -> Interval:
        """Over one grid a dataset, leaving out NaN. A summary has no interval."""
        if self.summary:
            return Interval(self.summary(grids), np.nan, np.nan)
        return bounded_interval(seed_means(grids), *self.bounds)


def listed_suites() -> dict[str, tuple[str, ...]]:
    """The suites, then their fresh collections, which rank apart."""
    frozen = [name for name, suite in DEFINITIONS.items() if not suite.drawn_by]
    return SUITES | {name + FRESH: tuple(each + FRESH for each in SUITES[name]) for name in frozen}


def suite_of(setting: DatasetKey) -> str:
    suite = suites.suite_of(setting.id)
    return suite + FRESH * setting.id.endswith(FRESH) if suite else OWN_DATASETS


@dataclass(frozen=True, eq=False)
class Board:
    scope: Scope
    methods: list[MethodTrials]
    measure: Measure
    whole: "Board | None" = None  # the board that this is one dataset of

    @classmethod
    def over(cls, scope: Scope, candidates: Iterable[MethodTrials], measure: Measure) -> "Board":
        """Of the candidates that cover all of `scope`; the first, where several share a name."""
        methods: dict[str, MethodTrials] = {}
        for each in candidates:
            if each.name not in methods and scope <= each.scope:
                methods[each.name] = each
        return cls(scope, list(methods.values()), measure)

    @cached_property
    def sizes(self) -> dict[DatasetKey, tuple[int, ...]]:
        """Each dataset's sizes, with the datasets in their suites' order."""
        standard = [dataset_id for ids in listed_suites().values() for dataset_id in ids]
        places = {dataset_id: place for place, dataset_id in enumerate(standard)}
        sizes: dict[DatasetKey, tuple[int, ...]] = {}
        for setting, size in sorted(
            self.scope, key=lambda c: (places.get(c[0].id, len(places)), c)
        ):
            sizes[setting] = (*sizes.get(setting, ()), size)
        return sizes

    @cached_property
    def common_sizes(self) -> tuple[int, ...]:
        counts = Counter(size for _, size in self.scope)
        return tuple(sorted(size for size, count in counts.items() if count == len(self.sizes)))

    def only(self, setting: DatasetKey) -> "Board":
        scope = frozenset((setting, size) for size in self.sizes[setting])
        return Board(scope, self.methods, self.measure, self)

    def blocks(self, method: MethodTrials) -> list[Block]:
        return [method.block(setting, sizes) for setting, sizes in self.sizes.items()]

    def grids(self, method: MethodTrials) -> list[np.ndarray]:
        """The measure's (sizes, seeds) values on each dataset."""
        if method not in self._grids:
            self._grids[method] = [self.measure.of(block) for block in self.blocks(method)]
        return self._grids[method]

    @cached_property
    def _grids(self) -> dict[MethodTrials, list[np.ndarray]]:
        return {}

    @cached_property
    def suites(self) -> list[str]:
        return list(dict.fromkeys(map(suite_of, self.sizes)))

    @cached_property
    def is_partial(self) -> bool:
        """Whether it has standard datasets, but not whole suites at the standard sizes."""
        if self.whole:
            return self.whole.is_partial
        cells = {(setting.id, size) for setting, size in self.scope}
        ids = [each for suite in self.suites for each in listed_suites().get(suite, ())]
        standard = {cell for cell in cells if cell[0] in ids}
        sizes = self.measure.standard_sizes
        return standard != {(each, size) for each in ids for size in sizes(each)}

    @cached_property
    def coverage(self) -> str:
        """A sentence on what the figures cover."""
        settings = list(self.sizes)
        if len(settings) == 1:
            what = settings[0].id
        else:
            parts = []
            for suite in self.suites:
                count = sum(suite_of(setting) == suite for setting in settings)
                if suite == OWN_DATASETS:
                    parts.append(f"{count} of your own datasets")
                else:
                    total = len(listed_suites()[suite])
                    share = "all" if count == total else f"{count} of the"
                    parts.append(f"{share} {total} datasets of the {suite} suite")
            what = " and ".join(parts)
        sizes = ", ".join(map(str, sorted({size for _, size in self.scope})))
        ragged = len(self.scope) > len(settings) * len(self.common_sizes)
        text = f"{what}, at {sizes} episodes{' (not every size on each dataset)' * ragged}."
        return (
            f"A partial comparison, on {'only ' * (not text.startswith('all'))}{text}"
            if self.is_partial
            else f"On {text}"
        )

    @cached_property
    def caveats(self) -> list[str]:
        """Sentences that belong beside its figures."""
        said = [DEFINITIONS[name].caveat for name in self.suites if name in DEFINITIONS]
        return list(dict.fromkeys(filter(None, said)))
