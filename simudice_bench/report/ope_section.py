"""The off-policy evaluation track's part of the pages."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from markupsafe import Markup

from simudice_bench.report.charts import Axis, Chart, Line, Style, style, svg
from simudice_bench.report.tables import Cell, Table, interval, number, ranking_table, short_id
from simudice_bench.report.templating import render
from simudice_bench.results import ope_scores as scores
from simudice_bench.results.ope_results import OpeBoard, OpeResults
from simudice_bench.results.ope_scores import OpeStanding
from simudice_bench.results.ope_trials import EstimatorTrials
from simudice_bench.results.statistics import stratified_interval
from simudice_bench.results.text import csv_text

INTRODUCTION = (
    "Each estimator predicts the values of fixed target policies from logged episodes, and is "
    "scored against their exact values. Errors and regrets are shares of the spread between a "
    "dataset's best and worst target, so lower is better."
)
GLOSSARY = {
    "Error": "The mean absolute error, with each trial's capped at 1 and a failed one counted as "
    "1. Its interval is a Welch t-interval on per-seed means, conditional on the logged episodes.",
    "At cap": "The share of trials whose error reaches 1. The cap hides how wild they are.",
    "Rank correlation": "Spearman's, between the estimated and the true values of the targets.",
    "Regret": "The true value lost by picking the target with the highest estimate.",
    "Ratio error": "The median L1 distance between the occupancy that the ratios imply and the "
    "true one, over the true one's total. Ratios of zero score 1; some estimators give none.",
    "ESS": "The median effective sample size, in steps.",
    "Curves that coincide": "With tables, fitted-q and a converged dualdice-minimax give the same "
    "values as dualdice.",
}
_RATIO_CEILING = 2.0  # the ratio error of an occupancy of the right size in the wrong place


@dataclass(frozen=True, eq=False)
class OpeView:
    board: OpeBoard
    stem: str  # in file names

    @cached_property
    def styles(self) -> dict[str, Style]:
        names = sorted(each.name for each in self.board.estimators)
        return {name: style(place) for place, name in enumerate(names)}

    @cached_property
    def table(self) -> Table:
        return ope_table(self.board.standings)

    @property
    def uncovered(self) -> str:
        shares = self.board.estimators[0].metric("uncovered")
        medians = [
            f"{number(scores.median(shares[:, place]), '.0%').text} at {size}"
            for place, size in enumerate(self.board.grid.sizes)
        ]
        return (
            "The median share of a target's discounted mass that the data leaves uncovered is "
            f"{', '.join(medians)} episodes."
        )

    @property
    def by_dataset(self) -> Table:
        estimators = self.board.estimators
        means = np.transpose([scores.errors(each).mean(axis=(1, 2)) for each in estimators])
        return Table(
            ["Dataset", *(each.name for each in estimators)],
            [
                [Cell(short_id(source.id)), *(number(float(mean), ".3f") for mean in row)]
                for source, row in zip(self.board.grid.datasets, means, strict=True)
            ],
        )

    @cached_property
    def size_charts(self) -> list[Chart]:
        sizes = self.board.grid.sizes
        ratio_errors = [
            Line(each.name, self.styles[each.name], sizes, _ratio_errors(each))
            for each in self.board.estimators
        ]
        panels = [
            ("Error by dataset size", "Error", self._curves(scores.errors)),
            ("Ranking the targets", "Rank correlation", self._curves(scores.rank_correlations)),
            ("Picking the best target", "Regret", self._curves(scores.regrets)),
            ("Ratios by dataset size", "Ratio error", ratio_errors),
        ]
        return [_chart(Axis.logarithmic("Episodes of data", sizes), *panel) for panel in panels]

    @cached_property
    def training_styles(self) -> dict[str, Style]:
        powers = sorted({each.identity["parameters"]["p"] for each in self.board.training})
        first = len(self.styles)
        return {_training_name(p): style(first + place) for place, p in enumerate(powers)}

    @cached_property
    def training_charts(self) -> list[Chart]:
        """The minimax solver pass by pass, with each estimator level on the same trials."""
        if not self.board.training:
            return []
        grid = self.board.grid.for_training
        checkpoints = sorted(self.board.training, key=_passes)
        axis = Axis.logarithmic("Passes of training", sorted(set(map(_passes, checkpoints))))
        measures: dict[str, Callable[[EstimatorTrials], float]] = {
            "Error": lambda trials: float(scores.errors(trials).mean()),
            "Ratio error": lambda trials: float(_ratio_errors(trials)[0]),
        }
        charts = []
        for label, measure in measures.items():
            lines = []
            for name, own in self.training_styles.items():
                run = [
                    c for c in checkpoints if _training_name(c.identity["parameters"]["p"]) == name
                ]
                heights = np.array([measure(each) for each in run])
                lines.append(Line(name, own, [_passes(each) for each in run], heights))
            across = np.geomspace(axis.low, axis.high, 20)
            for part in filter(None, (each.on(grid) for each in self.board.estimators)):
                level = np.full(len(across), measure(part))
                lines.append(Line(part.name, self.styles[part.name], across, level, markers=False))
            title = f"{label} in training, {grid.sizes[0]} episodes"
            charts.append(_chart(axis, title, label, lines))
        return charts

    @property
    def inline_charts(self) -> list[Markup]:
        return [svg([chart], legend=False) for chart in (*self.size_charts, *self.training_charts)]

    @property
    def files(self) -> dict[str, str]:
        charts = [*self.size_charts, *self.training_charts]
        return {
            f"plots/curves-{self.stem}.svg": svg(charts, columns=3 if self.training_charts else 2),
            f"tables/standings-{self.stem}.csv": csv_text(
                OpeStanding._fields, self.board.standings
            ),
            f"tables/standings-{self.stem}.tex": self.table.latex(self.board.coverage),
        }

    def _curves(self, measure: Callable[[EstimatorTrials], np.ndarray]) -> list[Line]:
        sizes, styles = self.board.grid.sizes, self.styles
        return [
            Line(each.name, styles[each.name], sizes, *stratified_interval(list(measure(each))))
            for each in self.board.estimators
        ]


def ope_section(results: OpeResults) -> tuple[Markup, str, dict[str, str]]:
    """The HTML, the Markdown, and the files that they link to."""
    views = [
        OpeView(board, f"ope-{place + 1}" if place else "ope")
        for place, board in enumerate(results.boards)
    ]
    values = {"views": views, "introduction": INTRODUCTION, "glossary": GLOSSARY}
    files = {name: content for view in views for name, content in view.files.items()}
    return Markup(render("ope.html", **values)), render("ope.md", **values), files


def ope_table(rows: list[OpeStanding]) -> Table:
    columns = {
        "Estimator": [Cell(r.estimator) for r in rows],
        "Error": [number(r.error, ".3f") for r in rows],
        "95% interval": [interval(r.low, r.high, ".3f") for r in rows],
        "Median error": [number(r.median_error, ".3f") for r in rows],
        "At cap": [number(r.at_cap, ".1%") for r in rows],
        "Rank correlation": [number(r.rank_correlation, ".2f") for r in rows],
        "Regret": [number(r.regret, ".3f") for r in rows],
        "Ratio error": [number(r.ratio_error, ".2f") for r in rows],
        "ESS": [number(r.effective_sample_size, ".0f") for r in rows],
    }
    return ranking_table(columns, rows)


def _chart(across: Axis, title: str, label: str, lines: list[Line]) -> Chart:
    lines = [line for line in lines if not np.isnan(line.y).all()]
    heights = np.concatenate([[0.0], *(line.y for line in lines)])
    low, high = float(np.nanmin(heights)), min(1.05 * float(np.nanmax(heights)), _RATIO_CEILING)
    return Chart(title, across, Axis.linear(label, low, high if high > low else 1.0), lines)


def _ratio_errors(trials: EstimatorTrials) -> np.ndarray:
    """(sizes,) medians."""
    return np.array([scores.median(each) for each in trials.metric("ratio_error").swapaxes(0, 1)])


def _passes(checkpoint: EstimatorTrials) -> int:
    return checkpoint.identity["parameters"]["passes"]


def _training_name(p: float) -> str:
    return f"minimax in training, p = {p:g}"
