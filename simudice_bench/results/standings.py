"""Standings put methods in order by one metric, and say how sure the order is."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

from simudice_bench.data.suites import DEFINITIONS
from simudice_bench.results.scopes import OWN_DATASETS, listed_suites, ranked_under
from simudice_bench.results.scorecard import NOISE, Grids, Metric, NamedValues, Scorecard
from simudice_bench.results.statistics import MeanInterval
from simudice_bench.results.trials import Block, DatasetKey, MethodTrials, Scope


@dataclass(frozen=True, eq=False)
class Standings:
    """Every table, plot and verdict takes its numbers from here. All methods cover the scope."""

    scorecard: Scorecard
    metric: Metric
    scope: Scope
    methods: list[MethodTrials]
    reference: MethodTrials | None = None  # the one of them that differences are from

    @cached_property
    def sizes(self) -> dict[DatasetKey, tuple[int, ...]]:
        """Give each dataset's sizes, with the datasets in their suites' order."""
        standard = [dataset_id for ids in listed_suites().values() for dataset_id in ids]
        places = {dataset_id: place for place, dataset_id in enumerate(standard)}
        sizes: dict[DatasetKey, tuple[int, ...]] = {}
        for dataset, size in sorted(self.scope, key=lambda p: (places.get(p[0].id, math.inf), p)):
            sizes[dataset] = (*sizes.get(dataset, ()), size)
        return sizes

    @cached_property
    def suites(self) -> list[str]:
        return list(dict.fromkeys(map(ranked_under, self.sizes)))

    @cached_property
    def is_partial(self) -> bool:
        """Say whether it has standard datasets, but not whole suites at the standard sizes."""
        ids = {each for suite in self.suites for each in listed_suites().get(suite, ())}
        covered = {(dataset.id, size) for dataset, size in self.scope if dataset.id in ids}
        whole = {(each, size) for each in ids for size in self.scorecard.standard_sizes(each)}
        return covered != whole

    @cached_property
    def scope_sentence(self) -> str:
        """Say what the figures cover."""
        counts = Counter(map(ranked_under, self.sizes))
        what = " and ".join(map(_share_of_suite, counts, counts.values()))
        if len(self.sizes) == 1:
            what = next(iter(self.sizes)).id
        sizes = ", ".join(map(str, sorted({size for _, size in self.scope})))
        gaps = " (not every size on each dataset)" if len(set(self.sizes.values())) > 1 else ""
        text = f"{what}, at {sizes} episodes{gaps}."
        if not self.is_partial:
            return f"On {text}"
        return f"A partial comparison, on {'' if text.startswith('all') else 'only '}{text}"

    @property
    def caveats(self) -> list[str]:
        """List the sentences that belong beside any figure on these suites."""
        said = [DEFINITIONS[name].caveat for name in self.suites if name in DEFINITIONS]
        return list(dict.fromkeys(filter(None, said)))

    @property
    def caption(self) -> str:
        return " ".join([self.scope_sentence, *self.caveats])

    @cached_property
    def by_dataset(self) -> dict[DatasetKey, "Standings"]:
        return {
            dataset: replace(self, scope=frozenset((dataset, size) for size in sizes))
            for dataset, sizes in self.sizes.items()
        }

    @cached_property
    def by_size(self) -> dict[int, "Standings"]:
        """Split the standings at each size that all the datasets have."""
        return {
            size: replace(self, scope=frozenset((dataset, size) for dataset in self.sizes))
            for size in sorted(set.intersection(*map(set, self.sizes.values())))
        }

    def blocks(self, method: MethodTrials) -> list[Block]:
        return [method.block(dataset, sizes) for dataset, sizes in self.sizes.items()]

    @cached_property
    def grids(self) -> dict[MethodTrials, Grids]:
        return {each: list(map(self.metric.grid, self.blocks(each))) for each in self.methods}

    @cached_property
    def estimates(self) -> dict[MethodTrials, MeanInterval]:
        return {method: self.metric.estimate(grids) for method, grids in self.grids.items()}

    def difference(self, first: MethodTrials, second: MethodTrials) -> MeanInterval:
        return self.metric.difference(self.grids[first], self.grids[second])

    @cached_property
    def leads(self) -> dict[MethodTrials, MeanInterval]:
        """Subtract the reference, if there is one, from each of the other methods."""
        if self.reference is None:
            return {}
        others = [each for each in self.methods if each is not self.reference]
        return {each: self.difference(each, self.reference) for each in others}

    @cached_property
    def ranks(self) -> dict[MethodTrials, int]:
        """Rank the methods that have a value of the metric, best first. Equal means share one."""
        merits = {method: self.metric.sign * each.mean for method, each in self.estimates.items()}
        ranks = {
            method: 1 + sum(int(other - merit > NOISE) for other in merits.values())
            for method, merit in merits.items()
            if not math.isnan(merit)
        }
        return {each: ranks[each] for each in sorted(ranks, key=lambda m: (ranks[m], m.name))}

    @cached_property
    def in_order(self) -> list[MethodTrials]:
        """List the ranked methods, and then those that have no value."""
        unranked = [each for each in self.methods if each not in self.ranks]
        return [*self.ranks, *sorted(unranked, key=lambda each: each.name)]

    @cached_property
    def rank_ranges(self) -> dict[MethodTrials, tuple[int, int]]:
        """Find the best and the worst rank that the paired tests leave open."""
        best, worst = dict.fromkeys(self.ranks, 1), dict.fromkeys(self.ranks, len(self.ranks))
        for first, second in combinations(self.ranks, 2):
            if sign := self.metric.significance(self.difference(first, second)):
                winner, loser = (first, second) if sign > 0 else (second, first)
                worst[winner] -= 1
                best[loser] += 1
        # A paired test sees only the common seeds, so it can contradict the means.
        return {m: (min(rank, best[m]), max(rank, worst[m])) for m, rank in self.ranks.items()}

    def rows(self, further: bool = False) -> list[dict[str, Any]]:
        """Make a row for each method, in order. `further` adds the track's own columns."""
        blocks = list(map(self.blocks, self.in_order))
        added = self.scorecard.further_columns(blocks) if further else [{}] * len(blocks)
        return list(map(self._row, self.in_order, blocks, added))

    def _row(
        self, method: MethodTrials, blocks: list[Block], further: NamedValues
    ) -> dict[str, Any]:
        mean, low, high = map(float, self.estimates[method])
        rank_low, rank_high = self.rank_ranges.get(method, (math.nan, math.nan))
        return {
            self.scorecard.noun: method.name,
            self.metric.name: mean,
            "low": low,
            "high": high,
            "rank": self.ranks.get(method, math.nan),
            "rank_low": rank_low,
            "rank_high": rank_high,
            **further,
            "seeds": min(block.seeds for block in blocks),
            "failed": int(sum(block.failed.sum() for block in blocks)),
            "published": method.published,
        }

    def levels(self) -> list[NamedValues]:
        """Give each dataset's levels of the metric, such as the optimum, where they are known."""
        # All methods meet the same behaviours, so the one with the most seeds speaks for them.
        blocks = max(map(self.blocks, self.methods), key=lambda blocks: blocks[0].seeds)
        found = map(self.metric.levels, self.sizes, blocks)
        return [{label: y for label, y in each.items() if math.isfinite(y)} for each in found]


def _share_of_suite(suite: str, count: int) -> str:
    if suite == OWN_DATASETS:
        return f"{count} of your own datasets"
    total = len(listed_suites()[suite])
    return f"{'all' if count == total else f'{count} of the'} {total} datasets of the {suite} suite"
