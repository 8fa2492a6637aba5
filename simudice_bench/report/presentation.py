"""How a track's results are shown: its words, and the metrics that a reader can choose."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from simudice_bench.errors import check_choice
from simudice_bench.report.drawing import Panel
from simudice_bench.report.styles import Style, method_styles
from simudice_bench.results.boards import Measure
from simudice_bench.results.folder import Folder
from simudice_bench.results.results import TrackResults
from simudice_bench.results.trials import Block, DatasetKey, MethodTrials

PUBLISHED = " (published)"  # ends a published method's name where the folder has another of it
RANK = (
    "The position by the mean; equal means share one. Its range runs from 1 plus the number of "
    "others that are significantly better, to the last place less the number that are "
    "significantly worse. Few seeds widen the range, and never improve the rank."
)
INTERVALS = (
    "95% Welch t-intervals on each seed's mean, stratified by dataset. A difference is paired: "
    "both sides get the same episodes, on the seeds that both have. One seed gives no interval."
)


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    meaning: str
    of: Callable[[Block], np.ndarray] | None = None  # each trial's; by default, the stored column
    sign: int = 1  # -1 if less is better
    bounds: tuple[float, float] = (-math.inf, math.inf)
    digits: int = 1
    percent: bool = False  # a share, shown out of 100
    unit: str = "points"  # as it follows a difference in a sentence
    # In place of the mean, a function of the track's own measure. It has no interval.
    summary: Callable[[Sequence[np.ndarray]], float] | None = None
    levels: Callable[[DatasetKey, Block], dict[str, float]] | None = None  # drawn across its curves
    companion: "Metric | None" = None  # stands beside it in the standings, where it has a value

    @classmethod
    def of_measure(cls, measure: Measure, *described: Any, **more: Any) -> "Metric":
        """On the scale of a measure that methods are ranked by."""
        scale = {key: getattr(measure, key) for key in ("of", "sign", "bounds", "digits", "unit")}
        return cls(*described, **scale | more)

    @classmethod
    def share(cls, *described: Any, **more: Any) -> "Metric":
        """Between 0 and 1, and shown as a percentage."""
        scale: dict[str, Any] = {"bounds": (0, 1), "percent": True, "unit": "percentage points"}
        return cls(*described, **scale | more)

    @property
    def style(self) -> str:
        return f".{self.digits}{'%' if self.percent else 'f'}"

    def values(self, block: Block) -> np.ndarray:
        """(sizes, seeds); NaN where a trial has none."""
        return np.asarray(self.of(block) if self.of else block.metric(self.name), float)

    def replacing(self, measure: Measure) -> Measure:
        scale: dict[str, Any] = {"bounds": self.bounds, "sign": self.sign, "summary": self.summary}
        return replace(measure, name=self.name, of=self.values, **scale)


@dataclass(frozen=True)
class Presentation:
    results: type[TrackResults]
    built_in: Callable[[], Sequence[str]]  # the names of the methods that come with the package
    rival: str  # the default reference
    metrics: tuple[Metric, ...]  # the first is the one that the track ranks by
    failure: str  # a sentence on what a failed trial counts as
    badges: Callable[[MethodTrials], list[str]]
    prefix: str = ""  # of its files' names
    tuned: bool = False  # whether to show what each method was tuned on
    overview: tuple[str, ...] = ()  # the further metrics of the README's table
    glossary: dict[str, str] = field(default_factory=dict)
    further_panels: Callable[[Folder], list[Panel]] = lambda _: []

    @property
    def noun(self) -> str:
        return self.results.schema.method

    @property
    def terms(self) -> dict[str, str]:
        return {"Rank": RANK, "Intervals": INTERVALS, **self.glossary}

    def metric(self, name: str | None) -> Metric:
        metrics = {each.name: each for each in self.metrics}
        name = self.metrics[0].name if name is None else name
        check_choice("metric", name, metrics)
        return metrics[name]

    def own_names(self, results: TrackResults) -> set[str]:
        """Of the user's methods: all that are not built in, or that differ from the published."""
        names = {each.name for each in results.candidates}
        stored = {each.name for each in results.candidates if not each.published}
        edited = {name for name in stored if name + PUBLISHED in names}
        return stored - set(self.built_in()) | edited

    def rival_among(self, methods: Sequence[MethodTrials]) -> MethodTrials | None:
        names = {each.name: each for each in methods}
        return names.get(self.rival + PUBLISHED, names.get(self.rival))


def styles_of(methods: Sequence[MethodTrials], results: TrackResults) -> dict[str, Style]:
    """A published method keeps its colour where an edited one has taken its name."""
    names = {each.name for each in results.candidates}
    keys = {
        name: f"{name} (edited)" if name + PUBLISHED in names else name.removesuffix(PUBLISHED)
        for name in (each.name for each in methods)
    }
    styles = method_styles(keys.values())
    return {name: styles[key] for name, key in keys.items()}
