"""What the pages show for one ranking: tables, charts and the pairwise matrix."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from markupsafe import Markup

from simudice_bench.report import tables
from simudice_bench.report.charts import Axis, Chart, Line, Style, svg
from simudice_bench.results.boards import Board
from simudice_bench.results.standings import Standings

THRESHOLDS = np.linspace(0, 100, 51).clip(max=99.999)  # so that an optimal trial counts to the end
_MARKS = {1: ("better", "▲ "), 0: ("level", ""), -1: ("worse", "▼ ")}


@dataclass(frozen=True, eq=False)
class View:
    title: str
    standings: Standings
    styles: dict[str, Style]

    @property
    def coverage(self) -> str:
        return self.standings.board.coverage

    @cached_property
    def table(self) -> tables.Table:
        return tables.standings_table(self.standings)

    @property
    def datasets(self) -> tables.Table | None:
        several = len(self.standings.board.sizes) > 1
        return tables.datasets_table(self.standings) if several else None

    @property
    def legend(self) -> list[tuple[str, Style]]:
        return [(agent.name, self.styles[agent.name]) for agent in self.standings.agents]

    @property
    def charts(self) -> list[Markup]:
        charts = [self.score_chart("Learning curves"), self._return_chart(), self._profile_chart()]
        return [svg([chart], legend=False) for chart in charts if chart]

    @cached_property
    def matrix(self) -> list[tuple[str, list[tuple[str, str, str]]]]:
        names = [agent.name for agent in self.standings.agents]
        return [(row, [self._matrix_cell(row, column) for column in names]) for row in names]

    def score_chart(self, title: str) -> Chart | None:
        if not self.standings.board.common_sizes:
            return None
        behavior = np.mean([setting.behavior_score for setting in self.standings.board.sizes])
        references = {"optimum": 100.0, "behaviour": float(behavior), "floor": 0.0}
        scores = Axis.linear("Score", 0, 100)
        return Chart(title, self._sizes_axis, scores, self._score_curves, references)

    @cached_property
    def _score_curves(self) -> list[Line]:
        return self._curves("score")

    @property
    def _sizes_axis(self) -> Axis:
        return Axis.logarithmic("Episodes of data", self.standings.board.common_sizes)

    def _curves(self, metric: str) -> list[Line]:
        sizes = self.standings.board.common_sizes
        return [
            Line(agent.name, self.styles[agent.name], sizes, *self.standings.curve(agent, metric))
            for agent in self.standings.agents
        ]

    def _return_chart(self) -> Chart | None:
        """Shows what the clip at the floor hides. Returns of several datasets share no scale."""
        setting, *others = self.standings.board.sizes
        if others:
            return None
        lines = self._curves("expected_return")
        references = {
            "optimum": setting.optimum,
            "behaviour": setting.behavior_return,
            "floor": setting.floor,
        }
        values = np.concatenate([list(references.values()), *(line.y for line in lines)])
        returns = Axis.linear("Expected return", np.nanmin(values), np.nanmax(values))
        return Chart("Raw returns", self._sizes_axis, returns, lines, references)

    def _profile_chart(self) -> Chart:
        lines = [
            Line(
                agent.name,
                self.styles[agent.name],
                THRESHOLDS,
                100 * self.standings.profile(agent, THRESHOLDS),
                markers=False,
            )
            for agent in self.standings.agents
        ]
        shares = Axis.linear("Trials above that score (%)", 0, 100)
        return Chart("Performance profiles", Axis.linear("Score", 0, 100), shares, lines)

    def _matrix_cell(self, row: str, column: str) -> tuple[str, str, str]:
        if row == column:
            return "level", "", ""
        difference, low, high = self.standings.versus(row, column)
        kind, mark = _MARKS[self.standings.sign(row, column)]
        text = mark + tables.number(difference, "+.1f").text
        return kind, text, f"95%: {tables.interval(low, high, '+.1f').text}"


@dataclass(frozen=True, eq=False)
class Group:
    """A ranking, followed by the same for each of its datasets."""

    title: str
    stem: str  # in file names
    views: list[View]

    @classmethod
    def of(cls, board: Board, title: str, stem: str, styles: dict[str, Style]) -> "Group":
        whole = [View("All datasets", Standings(board), styles)] if len(board.sizes) > 1 else []
        parts = [
            View(tables.short_id(setting.id), Standings(board.only(setting)), styles)
            for setting in board.sizes
        ]
        return cls(title, stem, whole + parts)

    @property
    def is_partial(self) -> bool:
        return self.views[0].standings.board.is_partial

    def curves(self) -> Markup:
        """The learning curves of each dataset, in one figure."""
        charts = [view.score_chart(view.title) for view in self.views[1:] or self.views]
        return svg([chart for chart in charts if chart])
