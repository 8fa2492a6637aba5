"""Line charts as SVG, for the page and for Markdown alike.

The reader's browser draws the text, so a name in any script shows, and a page with dozens of
charts takes milliseconds to write.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from simudice_bench.report.templating import render

WIDTH, HEIGHT = 400, 290
LEFT, RIGHT, TOP, BOTTOM = 50, 386, 28, 246
LEGEND_ROW = 22
# Okabe and Ito's colour-blind safe palette, less the yellow, which is too faint on white.
COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
DASHES = ("none", "7 3", "2 3")
MARKERS = (
    "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0 -6 0",
    "m-2.7 -2.7h5.4v5.4h-5.4z",
    "m0 -4l3.6 6.5h-7.2z",
    "m0 -4l3.6 4l-3.6 4l-3.6 -4z",
    "m0 4l3.6 -6.5h-7.2z",
)


class Style(NamedTuple):
    number: int
    color: str
    dash: str
    marker: str


def style(number: int) -> Style:
    """Lines differ in marker and dash as well as in colour."""
    dash = DASHES[number // len(COLORS) % len(DASHES)]
    return Style(number, COLORS[number % len(COLORS)], dash, MARKERS[number % len(MARKERS)])


@dataclass(frozen=True)
class Line:
    name: str
    style: Style
    x: Sequence[float] | np.ndarray
    y: np.ndarray  # NaN is left out
    low: np.ndarray | None = None  # a band, with `high`
    high: np.ndarray | None = None
    markers: bool = True


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    ticks: Sequence[float]
    log: bool = False

    @classmethod
    def linear(cls, label: str, low: float, high: float) -> "Axis":
        """With round ticks that cover `low..high`."""
        rough = (high - low or 1) / 5
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 2.5, 5, 10) if power * factor >= rough)
        ticks = step * np.arange(math.ceil(low / step), math.floor(high / step) + 1)
        return cls(label, low, high, ticks.tolist())

    @classmethod
    def logarithmic(cls, label: str, ticks: Sequence[float]) -> "Axis":
        shown = ticks[:: math.ceil(len(ticks) / 10)]
        return cls(label, min(ticks), max(ticks), shown, log=True)

    def share(self, values: Sequence[float] | np.ndarray) -> np.ndarray:
        """How far along the axis each value lies, from 0 to 1."""
        points = np.array([self.low, self.high, *np.clip(values, self.low, self.high)])
        low, high, *rest = np.log(points) if self.log else points
        return (np.array(rest) - low) / (high - low) if high > low else np.full(len(rest), 0.5)


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    lines: list[Line]
    references: dict[str, float] = field(default_factory=dict)  # labelled horizontal lines

    def across(self, values: Sequence[float] | np.ndarray) -> list[float]:
        return (LEFT + 6 + self.x.share(values) * (RIGHT - LEFT - 12)).round(1).tolist()

    def up(self, values: Sequence[float] | np.ndarray) -> list[float]:
        return (BOTTOM - 6 - self.y.share(values) * (BOTTOM - TOP - 18)).round(1).tolist()

    def points(self, line: Line, values: np.ndarray | None) -> list[str]:
        if values is None:
            return []
        pairs = zip(self.across(line.x), self.up(values), strict=True)
        return [f"{x:g},{y:g}" for x, y in pairs if not math.isnan(y)]

    def labelled_references(self) -> list[tuple[str, float]]:
        """Labels with their heights. Lines that nearly meet share a label."""
        merged: list[tuple[str, float]] = []
        heights = self.up(list(self.references.values()))
        for height, label in sorted(zip(heights, self.references, strict=True)):
            if merged and height - merged[-1][1] < 12:
                merged[-1] = (f"{merged[-1][0]}, {label}", merged[-1][1])
                label = ""
            merged.append((label, height))
        return merged


def svg(charts: Sequence[Chart], columns: int = 3, legend: bool = True) -> Markup:
    """A grid of charts, with one legend for all of them beneath it."""
    columns = min(columns, len(charts))
    width, height = columns * WIDTH, math.ceil(len(charts) / columns) * HEIGHT
    styles = {line.name: line.style for chart in charts for line in chart.lines} if legend else {}
    entries, x, y = [], LEFT, height + 12
    for name, line_style in styles.items():
        room = 56 + sum(7 if letter.isascii() else 13 for letter in name)
        if x > LEFT and x + room > width:
            x, y = LEFT, y + LEGEND_ROW
        entries.append((name, line_style, x, y))
        x += room
    return Markup(
        render(
            "chart.svg",
            panels=[(c, i % columns * WIDTH, i // columns * HEIGHT) for i, c in enumerate(charts)],
            legend=entries,
            width=width,
            height=y + LEGEND_ROW if entries else height,
            frame=(LEFT, RIGHT, TOP, BOTTOM),
        )
    )
