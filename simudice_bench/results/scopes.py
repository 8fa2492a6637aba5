"""A scope is a set of datasets, each at some sizes. These functions order and describe one."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache

from simudice_bench.data.suites import DEFINITIONS, FRESH, SUITES, suite_of
from simudice_bench.results.trials import DatasetKey, MethodTrials, Scope

OWN_DATASETS = "own datasets"
_LEADING_SUITES = ("worlds", "sepsis", "minigrid")


@cache
def listed_suites() -> dict[str, tuple[str, ...]]:
    """List the suites, then their fresh collections, which rank apart."""
    frozen = [name for name, suite in DEFINITIONS.items() if not suite.drawn_by]
    return SUITES | {name + FRESH: tuple(each + FRESH for each in SUITES[name]) for name in frozen}


def ranked_under(dataset: DatasetKey) -> str:
    """Name the listed suite that has the dataset, or else give `OWN_DATASETS`."""
    suite = suite_of(dataset.id)
    if suite is None:
        return OWN_DATASETS
    return suite + FRESH if dataset.id.endswith(FRESH) else suite


def scope_of(methods: Iterable[MethodTrials]) -> Scope:
    """Return the datasets and sizes that any of the methods has."""
    return frozenset().union(*(each.scope for each in methods))


def by_suite(scope: Scope) -> dict[str, Scope]:
    """Split a scope, in the order that the suites are shown in."""
    homes = {dataset: ranked_under(dataset) for dataset, _ in scope}
    order = [*_LEADING_SUITES, *listed_suites(), OWN_DATASETS]
    return {
        suite: frozenset(place for place in scope if homes[place[0]] == suite)
        for suite in sorted(set(homes.values()), key=order.index)
    }


def sizes_by_dataset(scope: Scope) -> dict[DatasetKey, tuple[int, ...]]:
    """Return each dataset's sizes, with the datasets in their suites' order."""
    standard = [dataset_id for ids in listed_suites().values() for dataset_id in ids]
    places = {dataset_id: place for place, dataset_id in enumerate(standard)}
    sizes: dict[DatasetKey, tuple[int, ...]] = {}
    for dataset, size in sorted(scope, key=lambda p: (places.get(p[0].id, len(places)), p)):
        sizes[dataset] = (*sizes.get(dataset, ()), size)
    return sizes


def common_sizes(scope: Scope) -> tuple[int, ...]:
    """Return the sizes that every dataset has."""
    datasets = len({dataset for dataset, _ in scope})
    counts = Counter(size for _, size in scope)
    return tuple(sorted(size for size, count in counts.items() if count == datasets))


def is_partial(scope: Scope, standard_sizes: Callable[[str], tuple[int, ...]]) -> bool:
    """Say whether it has standard datasets, but not whole suites at the standard sizes."""
    ids = {each for suite in by_suite(scope) for each in listed_suites().get(suite, ())}
    covered = {(dataset.id, size) for dataset, size in scope if dataset.id in ids}
    return covered != {(each, size) for each in ids for size in standard_sizes(each)}


def describe(scope: Scope, partial: bool) -> str:
    """Say in a sentence what figures on this scope cover."""
    datasets = list(sizes_by_dataset(scope))
    counts = Counter(map(ranked_under, datasets))
    what = " and ".join(map(_share_of_suite, counts, counts.values()))
    if len(datasets) == 1:
        what = datasets[0].id
    sizes = ", ".join(map(str, sorted({size for _, size in scope})))
    ragged = len(scope) > len(datasets) * len(common_sizes(scope))
    text = f"{what}, at {sizes} episodes{' (not every size on each dataset)' if ragged else ''}."
    if not partial:
        return f"On {text}"
    return f"A partial comparison, on {'' if text.startswith('all') else 'only '}{text}"


def _share_of_suite(suite: str, count: int) -> str:
    if suite == OWN_DATASETS:
        return f"{count} of your own datasets"
    total = len(listed_suites()[suite])
    return f"{'all' if count == total else f'{count} of the'} {total} datasets of the {suite} suite"
