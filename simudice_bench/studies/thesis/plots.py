"""The plots. Each is drawn from its table alone, so its CSV holds all that it shows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from simudice_bench.report.drawing import Axis, Line, Panel, draw, svg
from simudice_bench.report.styles import DOTTED, style
from simudice_bench.studies.thesis.experiments import (
    ENVS,
    EPSILONS,
    LAMBDAS,
    METRICS,
    SIZES,
    SWEEP_ROWS,
    ThesisFigure,
)

_LEAST_SPAN = 0.05  # of a vertical axis, so that rounding error is not drawn as a curve


def figure_svg(figure: ThesisFigure, table: pd.DataFrame) -> str:
    sizes = Axis("Episodes of data", 0, max(SIZES))
    panels = []
    for row, (_, points) in zip(figure.rows, table.groupby("row"), strict=True):
        values = _axis(METRICS[row.metric], points)
        for epsilon in figure.epsilons:
            panel = points[points["epsilon"] == epsilon]
            title = _title(row.env, epsilon, row.note)
            panels.append(Panel(title, sizes, values, list(_lines(panel, "episodes"))))
    return svg(draw(panels, columns=len(figure.epsilons)))


def sweep_svg(table: pd.DataFrame) -> str:
    """Each panel has its own scale, since one collapse would flatten its neighbours."""
    lambdas = Axis("λ", log=True, ticks=LAMBDAS)
    panels = []
    for (env, metric), (_, points) in zip(SWEEP_ROWS, table.groupby("row"), strict=True):
        for epsilon in EPSILONS:
            panel = points[points["epsilon"] == epsilon]
            gains = _axis(f"Gain in {METRICS[metric].lower()}", panel, 0)
            lines = list(_lines(panel, "lam"))
            panels.append(Panel(_title(env, epsilon), lambdas, gains, lines, {"": 0}))
    return svg(draw(panels))


def _title(env: str, epsilon: float, note: str = "") -> str:
    return ", ".join(filter(None, (ENVS[env], f"ε = {epsilon:g}", note)))


def _axis(label: str, points: pd.DataFrame, *included: float) -> Axis:
    drawn = np.append(points.filter(["mean", "low", "high", "published"]).to_numpy(), included)
    low, high = np.nanmin(drawn), np.nanmax(drawn)
    padding = max(0, _LEAST_SPAN - (high - low)) / 2
    return Axis(label, low - padding, high + padding)


def _lines(panel: pd.DataFrame, across: str) -> Iterator[Line]:
    for number, (label, curve) in enumerate(panel.groupby("label", sort=False)):
        x, mean, low, high = curve[[across, "mean", "low", "high"]].to_numpy(float).T
        yield Line(str(label), x, mean, low, high, style(number))
        if "published" in curve:
            dotted = style(number)._replace(dash=DOTTED, marker="")
            yield Line(f"{label}, published", x, curve["published"].to_numpy(), style=dotted)
