"""A track describes its results with data: a scorecard of metrics and words."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from simudice_bench.errors import check_choice
from simudice_bench.results.statistics import (
    MeanInterval,
    bounded_interval,
    known_mean,
    seed_means,
    stratified_interval,
)
from simudice_bench.results.trials import Block, DatasetKey, MethodTrials, Schema

NOISE = 1e-9  # a smaller difference is rounding
Grids = Sequence[np.ndarray]  # (sizes, seeds) values for each dataset; NaN where a trial has none
NamedValues = dict[str, float]


@dataclass(frozen=True, eq=False)
class Metric:
    """A metric gives each trial a value, and says how values are averaged, compared and shown."""

    name: str
    label: str
    meaning: str
    of: Callable[[Block], np.ndarray] | None = None  # by default, the stored column of its name
    sign: int = 1  # -1 if less is better
    bounds: tuple[float, float] = (-math.inf, math.inf)
    digits: int = 1
    percent: bool = False  # a share, shown out of 100
    unit: str = "points"  # as it follows a difference in a sentence
    summary: Callable[[Grids], float] | None = None  # replaces the mean, and has no interval
    levels: Callable[[DatasetKey, Block], NamedValues] = lambda *_: {}  # lines across its curves
    companion: "Metric | None" = None  # stands beside it in the standings, where it has a value

    @property
    def number_format(self) -> str:
        return f".{self.digits}{'%' if self.percent else 'f'}"

    def grid(self, block: Block) -> np.ndarray:
        return np.asarray(self.of(block) if self.of else block.metric(self.name), float)

    def mean(self, blocks: Sequence[Block]) -> float:
        return (self.summary or known_mean)(list(map(self.grid, blocks)))

    def estimate(self, grids: Grids) -> MeanInterval:
        if self.summary:
            return MeanInterval(self.summary(grids), math.nan, math.nan)
        return bounded_interval(seed_means(grids), *self.bounds)

    def difference(self, firsts: Grids, seconds: Grids) -> MeanInterval:
        """Subtract one method's values from another's, on the seeds that both have."""
        firsts, seconds = zip(*map(paired, firsts, seconds), strict=True)
        if self.summary:
            return MeanInterval(self.summary(firsts) - self.summary(seconds), math.nan, math.nan)
        widest = self.bounds[1] - self.bounds[0]
        differences = list(map(np.subtract, firsts, seconds))
        return stratified_interval(seed_means(differences)).within(-widest, widest)

    def significance(self, difference: MeanInterval) -> int:
        """Return 1 if the first method is significantly better, -1 if the second is, or else 0."""
        return self.sign * (int(difference.low > NOISE) - int(difference.high < -NOISE))


share_metric: Callable[..., Metric] = partial(
    Metric, bounds=(0, 1), percent=True, unit="percentage points"
)


def paired(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cut two (sizes, seeds) grids to the seeds that both have."""
    return first[:, : second.shape[1]], second[:, : first.shape[1]]


@dataclass(frozen=True, eq=False)
class Scorecard:
    """A scorecard says how one track's methods are ranked and described."""

    schema: Schema
    command: str  # that makes such trials
    built_in: Callable[[], Sequence[str]]  # the names of the methods that come with the package
    standard_sizes: Callable[[str], tuple[int, ...]]  # of a dataset, in a whole comparison
    reference: str  # the method that differences are from, unless the reader chooses another
    metrics: tuple[Metric, ...]  # the first ranks, unless the reader chooses another
    # The track's own columns of the standings, from each method's blocks.
    further_columns: Callable[[list[list[Block]]], list[NamedValues]]
    # Those of them that fit a terminal: each title's column and number format.
    terminal_columns: Callable[[list[NamedValues]], dict[str, tuple[str, str]]]
    readme_metrics: tuple[Metric, ...]  # that stand beside the first in README.md
    failure: str  # a sentence on what a failed trial counts as
    badges: Callable[[MethodTrials], list[str]]
    glossary: Mapping[str, str]
    raw_return: Metric | None = None  # separates trials that a clipped score cannot
    file_prefix: str = ""
    shows_tuning: bool = False

    @property
    def noun(self) -> str:
        return self.schema.method

    def metric(self, name: str | None = None) -> Metric:
        metrics = {each.name: each for each in self.metrics}
        name = self.metrics[0].name if name is None else name
        check_choice("metric", name, metrics)
        return metrics[name]
