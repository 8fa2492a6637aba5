"""The plots of rankings, with a panel for each."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from simudice_bench.errors import BenchError
from simudice_bench.report import drawing
from simudice_bench.report.drawing import Axis, Line, Panel
from simudice_bench.report.presentation import Metric
from simudice_bench.report.ranking import Ranking
from simudice_bench.report.styles import Style
from simudice_bench.report.tables import short_id
from simudice_bench.results.statistics import Interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from simudice_bench.report.canvas import Figure

Styles = Mapping[str, Style]


def curves(rankings: Sequence[Ranking], styles: Styles, width: float | None = None) -> "Figure":
    """The metric against the dataset's size."""
    panels = []
    for ranking in rankings:
        parts, metric = ranking.by_size, ranking.metric
        if not parts:
            raise BenchError("These datasets share no size. Draw a panel for each, by dataset.")
        lines = []
        for each in ranking.ranked:
            mean, low, high = _scaled([part.estimates[each] for part in parts.values()], metric).T
            lines.append(Line(each.name, list(parts), mean, low, high, styles[each.name]))
        sizes = Axis("Episodes of data", log=True, ticks=list(parts))
        panels.append(Panel(_title(ranking), sizes, Axis(_label(metric)), lines, ranking.levels()))
    return drawing.draw(panels, _columns(rankings, width), width, _note(rankings, "Bands"))


def profile(rankings: Sequence[Ranking], styles: Styles, width: float | None = None) -> "Figure":
    """The share of trials that beat each value of the metric."""
    panels = []
    for ranking in rankings:
        metric = ranking.metric
        if metric.summary:
            raise BenchError(f"A single trial has no {metric.name}. Draw the profile of another.")
        low, high = metric.bounds
        if math.isinf(high - low):
            seen = [grid.ravel() for each in ranking.ranked for grid in ranking.board.grids(each)]
            low, high = np.nanquantile(np.concatenate(seen or [np.zeros(1)]), (0, 1))
        thresholds = np.linspace(low, high, 51)
        across = _scaled(thresholds, metric)
        lines = [
            Line(
                each.name, across, 100 * ranking.profile(each, thresholds), style=styles[each.name]
            )
            for each in ranking.ranked
        ]
        shares = Axis("Trials that do better (%)", 0, 100)
        panels.append(Panel(_title(ranking), Axis(_label(metric)), shares, lines))
    return drawing.draw(panels, _columns(rankings, width), width, _note(rankings))


def standings(rankings: Sequence[Ranking], styles: Styles, width: float | None = None) -> "Figure":
    """Each method's figure, beside its paired difference from the reference if there is one."""
    from simudice_bench.report.canvas import new_figure

    columns = min(2, _columns(rankings, width))
    width = width or (drawing.COLUMN_WIDTH if columns == 1 else drawing.PAGE_WIDTH)
    room, rows = 0.36 * width / columns, math.ceil(len(rankings) / columns)
    names = [[drawing.wrapped(m.name, room) for m in each.ranked] for each in rankings]
    lines = max(len(each) * max(name.count("\n") + 1 for name in each) for each in names if each)
    with new_figure(width, rows * (0.8 + 0.16 * lines)) as figure:
        places = figure.add_gridspec(rows, columns)
        for place, (ranking, labels) in enumerate(zip(rankings, names, strict=True)):
            paired = ranking.reference is not None and len(ranking.ranked) > 1
            parts = places[place].subgridspec(1, 1 + paired)
            axes = figure.add_subplot(parts[0])
            _dots(axes, ranking, [ranking.estimates[each] for each in ranking.ranked], styles)
            axes.set_yticks(range(len(labels)), labels)
            axes.set(xlabel=_label(ranking.metric), title=drawing.wrapped(_title(ranking), room))
            if paired:
                _leads(figure.add_subplot(parts[1], sharey=axes), ranking, styles, 0.8 * room)
        drawing.add_legend(figure, _dot_legend(rankings[0]))
        drawing.add_note(figure, _note(rankings))
    return figure


def _leads(axes: "Axes", ranking: Ranking, styles: Styles, room: float) -> None:
    assert ranking.reference is not None
    leads = [
        Interval(lead.difference, lead.low, lead.high) if lead else Interval(0, 0, 0)
        for lead in map(ranking.lead, ranking.ranked)
    ]
    axes.axvline(0, color="#555555", linewidth=0.6)
    _dots(axes, ranking, leads, styles)
    axes.set_xlabel(drawing.wrapped(f"Minus {ranking.reference.name}", room))
    axes.tick_params(labelleft=False, left=False)
    axes.spines["left"].set_visible(False)


def _dots(axes: "Axes", ranking: Ranking, values: list[Interval], styles: Styles) -> None:
    points = _scaled(values, ranking.metric)
    for row, (method, (mean, low, high)) in enumerate(zip(ranking.ranked, points, strict=True)):
        color = styles[method.name].color
        axes.plot([low, high], [row, row], "-|", color=color, markeredgewidth=0.8, markersize=4)
        axes.plot(mean, row, "o", color=color, label=method.name)
    axes.set_ylim(len(values) - 0.5, -0.5)
    axes.margins(x=0.08)
    axes.grid(axis="y")
    axes.locator_params(axis="x", nbins=3)


def _dot_legend(ranking: Ranking) -> dict:
    from matplotlib.lines import Line2D

    dot = {ranking.metric.label: Line2D([], [], color="#333333", marker="o", linestyle="")}
    return (
        dot if ranking.metric.summary else dot | {"95% interval": Line2D([], [], color="#333333")}
    )


def _columns(rankings: Sequence[Ranking], width: float | None) -> int:
    """Four for many panels, as a family of worlds has four behaviours."""
    count = len(rankings)
    wanted = 2 if count == 4 else 4 if count > 12 else 3
    return max(1, min(count, wanted, int((width or drawing.PAGE_WIDTH) / 1.6)))


def _title(ranking: Ranking) -> str:
    board = ranking.board
    first, *others = board.sizes
    title = board.suites[0] if others else short_id(first.id)
    if others and board.is_partial:
        title += f", {len(board.sizes)} datasets"
    sizes = {size for _, size in board.scope}
    return title + (f", {min(sizes):,} episodes" if len(sizes) == 1 else "")


def _note(rankings: Sequence[Ranking], bands: str = "") -> str:
    suites: dict[str, dict[str, None]] = {}
    for board in (each.board for each in rankings):
        for text in board.caveats:
            # Advice on the command's options is not for a paper's readers.
            suites.setdefault(re.sub("; --.*", ".", text), {})[board.suites[0]] = None
    count = len({each.board.suites[0] for each in rankings})
    caveats = [f"{', '.join(own)}: " * (len(own) < count) + text for text, own in suites.items()]
    shown = [f"{bands} are 95% intervals."] if bands and not rankings[0].metric.summary else []
    return " ".join([*shown, *caveats])


def _label(metric: Metric) -> str:
    return metric.label + " (%)" * metric.percent


def _scaled(values: Sequence | np.ndarray, metric: Metric) -> np.ndarray:
    return np.array(values, float) * (100 if metric.percent else 1)
