"""Draw static figures: curves with intervals, in a grid of panels above one legend.

A figure is made at its printed size, so its text is 7 to 8 points on the page. matplotlib is
imported only when something is drawn.
"""

import math
import os
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from simudice_bench.errors import BenchError
from simudice_bench.files import write_atomically
from simudice_bench.report.styles import DOTTED, Style, style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from simudice_bench.report.canvas import Figure

COLUMN_WIDTH, PAGE_WIDTH = 3.25, 6.75  # inches, in a paper of two columns
FORMATS = ("pdf", "svg", "png")
LETTER = 0.058  # inches that a letter of small text takes, with some to spare
TEXT_LINE = 0.135  # inches
_MOST_MARKERS = 12  # on one line


@dataclass(frozen=True)
class Line:
    name: str  # in the legend; lines of one name share an entry
    x: ArrayLike
    y: ArrayLike  # NaN leaves a gap
    low: ArrayLike | None = None  # a band, with `high`
    high: ArrayLike | None = None
    style: Style | None = None  # by default, one for each name, in order of appearance


@dataclass(frozen=True)
class Axis:
    label: str
    low: float | None = None  # by default, what the lines need
    high: float | None = None
    log: bool = False
    ticks: Sequence[float] | None = None


@dataclass(frozen=True)
class Panel:
    title: str
    x: Axis
    y: Axis
    lines: Sequence[Line]
    references: Mapping[str, float] = field(default_factory=dict)  # labelled horizontal lines


def draw(
    panels: Sequence[Panel], columns: int = 3, width: float | None = None, note: str = ""
) -> "Figure":
    """Draw one column of panels at a column's width, and more at a page's. `note` goes on top."""
    from simudice_bench.report.canvas import new_figure

    columns = min(columns, len(panels))
    rows = math.ceil(len(panels) / columns)
    width = width or (COLUMN_WIDTH if columns == 1 else PAGE_WIDTH)
    styles: dict[str, Style] = {}
    for line in (line for panel in panels for line in panel.lines):
        styles.setdefault(line.name, line.style or style(len(styles)))
    with new_figure(width, rows * min(0.72 * width / columns + 0.15, 2.6)) as figure:
        for place, panel in enumerate(panels):
            axes = figure.add_subplot(rows, columns, place + 1)
            axes.set_gid(f"panel-{place}")
            _draw_panel(axes, panel, styles, width / columns)
            # A label that repeats its neighbour's only takes room.
            if place % columns and panels[place - 1].y.label == panel.y.label:
                axes.set_ylabel("")
            if place + columns < len(panels) and panels[place + columns].x.label == panel.x.label:
                axes.set_xlabel("")
        add_legend(figure, {name: _legend_line(each) for name, each in styles.items() if name})
        add_note(figure, note)
    return figure


def svg(figure: "Figure") -> str:
    """Write SVG, which is the same text for the same figure."""
    return figure.as_bytes("svg").decode()


def figure_format(path: str | os.PathLike) -> str:
    form = Path(path).suffix.lower().removeprefix(".")
    if form not in FORMATS:
        raise BenchError(f"Cannot draw {path}. End the file's name with .pdf, .svg or .png.")
    return form


def save(figure: "Figure", path: str | os.PathLike) -> None:
    write_atomically(Path(path), figure.as_bytes(figure_format(path)))


def add_legend(figure: "Figure", handles: Mapping[str, Any]) -> None:
    """Add it beneath the panels, in as many columns as fit. The figure grows to hold it."""
    if not handles:
        return
    width = figure.get_figwidth()
    labels = [wrapped(name, width - 0.6) for name in handles]
    longest = max(len(part) for label in labels for part in label.split("\n"))
    fitting = max(1, int(width / (longest * LETTER + 0.5)))
    rows = math.ceil(len(labels) / fitting)
    columns = math.ceil(len(labels) / rows)
    figure.legend(list(handles.values()), labels, loc="outside lower center", ncols=columns)
    breaks = sum(label.count("\n") for label in labels)
    figure.set_figheight(figure.get_figheight() + (rows + breaks + 1) * TEXT_LINE)


def add_note(figure: "Figure", note: str) -> None:
    """Add small text above the panels. The figure grows to hold it."""
    if note:
        text = wrapped(note, figure.get_figwidth())
        figure.suptitle(text, x=0.01, ha="left", fontsize=7, color="#444444")
        figure.set_figheight(figure.get_figheight() + (text.count("\n") + 1) * TEXT_LINE)


def wrapped(text: str, inches: float) -> str:
    return textwrap.fill(text, max(8, int(inches / LETTER)))


def _draw_panel(axes: "Axes", panel: Panel, styles: dict[str, Style], width: float) -> None:
    for place, line in reversed(list(enumerate(panel.lines))):  # the first lies on top
        x, y = np.asarray(line.x, float), np.asarray(line.y, float)
        own = line.style or styles[line.name]
        every = math.ceil(len(x) / _MOST_MARKERS) or 1
        names: dict[str, Any] = {"label": line.name, "gid": f"line-{place}-of-{axes.get_gid()}"}
        axes.plot(x, y, markevery=(place % every, every), **names, **_look(own))
        if line.low is not None and line.high is not None:
            low, high = np.asarray(line.low, float), np.asarray(line.high, float)
            if len(x) == 1:
                axes.vlines(x, low, high, color=own.color, linewidth=5, alpha=0.25)
            else:
                axes.fill_between(x, low, high, color=own.color, alpha=0.15, linewidth=0)
    axes.set_title(wrapped(panel.title, 0.8 * width))
    axes.set(xlabel=panel.x.label, ylabel=wrapped(panel.y.label, 0.6 * width))
    axes.grid(axis="y")
    for level in panel.references.values():
        axes.axhline(level, color="#555555", linewidth=0.6, dashes=DOTTED, zorder=1.5)
    _scale(axes, "x", panel.x, most_ticks=int(3.6 * width))
    _scale(axes, "y", panel.y, most_ticks=7)
    _label_references(axes, panel.references)


def _scale(axes: "Axes", name: str, axis: Axis, most_ticks: int) -> None:
    from matplotlib import ticker

    line = getattr(axes, f"{name}axis")
    if axis.log:
        axes.set(**{f"{name}scale": "log"})
        line.set_minor_locator(ticker.NullLocator())
    if axis.low is not None or axis.high is not None:
        # As data, so that the usual margin keeps a point at the limit whole.
        interval = line.get_data_interval()
        ends = [interval[0] if axis.low is None else axis.low]
        ends.append(interval[1] if axis.high is None else axis.high)
        setattr(axes.dataLim, f"interval{name}", ends)
        axes.autoscale_view()
    low, high = line.get_view_interval()
    if axis.ticks is not None:
        ticks = list(axis.ticks)
        most_ticks = most_ticks * 3 // max(3, *(len(_tick_label(tick)) for tick in ticks))
        line.set_major_locator(ticker.FixedLocator(ticks[:: math.ceil(len(ticks) / most_ticks)]))
    elif not axis.log:
        line.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    elif high < 200 * low:
        line.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    line.set_major_formatter(ticker.FuncFormatter(_tick_label))  # the default needs mathtext


def _tick_label(value: float, _place: int | None = None) -> str:
    return f"{value:z,.6g}".replace("-", "\N{MINUS SIGN}")


def _label_references(axes: "Axes", references: Mapping[str, float]) -> None:
    """Lines that nearly meet share a label."""
    groups: list[tuple[float, list[str]]] = []
    for label, level in sorted(references.items(), key=lambda item: -item[1]):
        height = axes.transLimits.transform(axes.transScale.transform((1, level)))[1]
        if not label or not 0 <= height <= 1:
            continue
        if groups and groups[-1][0] - height < 0.07:
            groups[-1][1].append(label)
        else:
            groups.append((height, [label]))
    for height, labels in groups:
        left = height > 0.85  # curves rise, so the top left and the bottom right are free
        axes.text(
            0.015 if left else 0.995,
            height + (-0.012 if left else 0.008),
            ", ".join(labels),
            transform=axes.transAxes,
            ha="left" if left else "right",
            va="top" if left else "bottom",
            fontsize=6.5,
            color="#444444",
            zorder=1.9,  # beneath the lines
        )


def _look(own: Style) -> dict[str, Any]:
    dashes = (0, own.dash) if own.dash else "-"
    return {"color": own.color, "linestyle": dashes, "marker": own.marker or None}


def _legend_line(own: Style) -> Any:
    from matplotlib.lines import Line2D

    return Line2D([], [], **_look(own))
