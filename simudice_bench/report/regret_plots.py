"""Draw where a policy loses, as a map or as ranked bars. Several policies share their scales."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.patches import Patch

from simudice_bench.errors import BenchError, check_choice
from simudice_bench.mdp.regret import CAUSES
from simudice_bench.report.canvas import Figure, new_figure
from simudice_bench.report.drawing import COLUMN_WIDTH, PAGE_WIDTH, add_legend, add_note, wrapped
from simudice_bench.report.policy_regret import PolicyRegret

_BARS = 10
_LABELLED_SIDE = 12  # cells; a larger map has no room for numbers
_SHADES = ("#ffffff", "#f7c9a0", "#d55e00", "#6b2a00")
_CAUSE_COLORS = ("#dddddd", "#56b4e9", "#d55e00", "#1d2f4f")  # lightest to darkest
_ARROWS = {"left": "←", "right": "→", "up": "↑", "down": "↓"}


def plot_regret(explanations: Mapping[str, PolicyRegret], kind: str | None = None) -> Figure:
    """Draw a panel for each named policy, all on one task."""
    first = next(iter(explanations.values()))
    kind = kind or ("bars" if first.legend.cells is None else "map")
    check_choice("kind of plot", kind, ("map", "bars"))
    width = COLUMN_WIDTH if len(explanations) == 1 else PAGE_WIDTH
    if kind == "bars":
        return _bars(explanations, width)
    if first.legend.cells is None:
        raise BenchError(f'{first.task.name} is not a grid world, so it has no map. Draw "bars".')
    return _maps(explanations, first.legend.cells, width)


def _title(name: str, explanation: PolicyRegret, width: float) -> str:
    return wrapped(f"{name}{': regret' if name else 'Regret'} {explanation.regret:.4g}", width)


def _bars(explanations: Mapping[str, PolicyRegret], width: float) -> Figure:
    most = np.max([explanation.by_state for explanation in explanations.values()], axis=0)
    states = np.argsort(-most, kind="stable")[: np.clip(np.count_nonzero(most), 1, _BARS)]
    places = np.arange(len(states))
    first = next(iter(explanations.values()))
    labels = [wrapped(first.state_names[state], 1.7) for state in states]
    tallest = 1 + max(label.count("\n") for label in labels)
    with new_figure(width, 0.75 + len(states) * (0.08 + 0.12 * tallest)) as figure:
        panels = figure.subplots(1, len(explanations), sharex=True, sharey=True, squeeze=False)[0]
        for axes, (name, explanation) in zip(panels, explanations.items(), strict=True):
            parts = (
                explanation.by_state[:, None]
                if explanation.counts is None
                else explanation.split.by_cause
            )
            ends = parts[states].cumsum(axis=1)
            for part, end, color in zip(parts[states].T, ends.T, _CAUSE_COLORS, strict=False):
                axes.barh(places, part, left=end - part, color=color, edgecolor="#333333", lw=0.4)
            axes.set_title(_title(name, explanation, 0.5 * width / len(panels)))
            axes.set(xlabel="Regret", xlim=(0, 1.05 * most.max() or 1))
            axes.locator_params(axis="x", nbins=4)
        panels[0].set_yticks(places, labels)
        panels[0].invert_yaxis()
        if first.counts is not None:
            patches = [Patch(facecolor=c, edgecolor="#333333", lw=0.4) for c in _CAUSE_COLORS]
            add_legend(figure, dict(zip(CAUSES, patches, strict=True)))
        if (losing := np.count_nonzero(most)) > len(states):
            add_note(figure, f"The {len(states)} costliest of {losing:,} states with regret.")
    return figure


def _maps(explanations: Mapping[str, PolicyRegret], cells: np.ndarray, width: float) -> Figure:
    placed = np.flatnonzero(cells[:, 0] >= 0)
    shape = tuple(cells.max(axis=0) + 1)
    grids = []
    for explanation in explanations.values():
        grid = np.full(shape, np.nan)  # a cell without a state is a wall
        grid[tuple(cells[placed].T)] = 0
        np.add.at(grid, tuple(cells[placed].T), explanation.by_state[placed])
        grids.append(grid)
    scale = Normalize(0, np.nanmax(grids) or 1)
    shades = LinearSegmentedColormap.from_list("regret", _SHADES).with_extremes(bad="#9aa3ab")
    side = width / len(grids) - 0.5
    with new_figure(width, 1.1 + side * min(1.2, shape[0] / shape[1])) as figure:
        panels = figure.subplots(1, len(grids), squeeze=False)[0]
        for axes, grid, (name, explanation) in zip(
            panels, grids, explanations.items(), strict=True
        ):
            edges = np.arange(shape[1] + 1) - 0.5, np.arange(shape[0] + 1) - 0.5
            lines = 0.3 if max(shape) <= 40 else 0
            mesh = axes.pcolormesh(*edges, grid, cmap=shades, norm=scale, ec="#bbbbbb", lw=lines)
            axes.set(aspect="equal", xlabel="Column", ylabel="Row", ylim=(shape[0] - 0.5, -0.5))
            axes.set_title(_title(name, explanation, side))
            axes.locator_params(integer=True, min_n_ticks=1)
            axes.spines[:].set_visible(True)
            for row, column in explanation.legend.walls:
                axes.vlines(column + 0.5, row - 0.5, row + 0.5, color="black", linewidth=2)
            if max(shape) <= _LABELLED_SIDE:
                arrows = _label_cells(
                    axes, explanation, grid, scale(grid) > 0.6, 72 * side / max(shape)
                )
        figure.colorbar(mesh, ax=panels, location="bottom", label="Regret", aspect=35, shrink=0.8)
        if len(np.unique(cells[placed], axis=0)) < len(placed):
            add_note(figure, "Each cell adds up the states that lie on it.")
        elif max(shape) <= _LABELLED_SIDE and arrows:
            add_note(figure, "Arrows: the action taken (and the best one).")
    return figure


def _label_cells(
    axes: Axes, explanation: PolicyRegret, grid: np.ndarray, dark: np.ndarray, points: float
) -> bool:
    """Write marks, regrets and arrows in cells `points` wide. Say whether there are arrows."""
    texts = {(row, column): [letter] for row, column, letter in explanation.legend.marks}
    notable = grid > 0.005 * np.nanmax(grid)
    for row, column in np.argwhere(notable):
        value = grid[row, column]
        digits = f"{value:.0f}" if value >= 10 else f"{value:.2g}".removeprefix("0")
        texts.setdefault((row, column), []).append(digits if value >= 0.001 else "")
    arrows = False
    if explanation.legend.cells is not None and set(explanation.action_names) == set(_ARROWS):
        states = np.flatnonzero(notable[tuple(explanation.legend.cells.T)])
        for state, taken, best in zip(
            states, explanation.taken(states), explanation.best(states), strict=True
        ):
            one, other = (_ARROWS[explanation.action_names[action]] for action in (taken, best))
            texts[tuple(explanation.legend.cells[state])].append(f"{one}({other})")
            arrows = True
    for (row, column), lines in texts.items():
        color = "white" if dark[row, column] else "black"
        size = min(7, points / 3.7)
        look: dict[str, Any] = {"size": size, "color": color, "linespacing": 0.95}
        axes.text(column, row, "\n".join(filter(None, lines)), ha="center", va="center", **look)
    return arrows
