"""What the pages show for one ranking: tables, charts and the pairwise matrix."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from markupsafe import Markup

from simudice_bench.report import tables
from simudice_bench.report.charts import Axis, Chart, Line, Style, svg
from simudice_bench.results.boards import Board
from simudice_bench.results.comparison import Comparison
from simudice_bench.results.standings import Standings
from simudice_bench.tracks.agent_results import AgentStandings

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
        return [(agent.name, self.styles[agent.name]) for agent in self.standings.methods]

    @property
    def charts(self) -> list[Markup]:
        charts = [self.score_chart("Learning curves")]
        return [svg([chart], legend=False) for chart in charts if chart]

    @cached_property
    def matrix(self) -> list[tuple[str, list[tuple[str, str, str]]]]:
        names = [agent.name for agent in self.standings.methods]
        return [(row, [self._matrix_cell(row, column) for column in names]) for row in names]

    def score_chart(self, title: str) -> Chart | None:
        if not self.standings.board.common_sizes:
            return None
        blocks = self.standings.board.blocks(self.standings.methods[0])
        behavior = np.mean([block.metric("behavior_score").mean() for block in blocks])
        references = {"optimum": 100.0, "behaviour": float(behavior), "floor": 0.0}
        scores = Axis.linear("Score", 0, 100)
        return Chart(title, self._sizes_axis, scores, self._score_curves, references)

    @cached_property
    def _score_curves(self) -> list[Line]:
        return self._curves()

    @property
    def _sizes_axis(self) -> Axis:
        return Axis.logarithmic("Episodes of data", self.standings.board.common_sizes)

    def _curves(self) -> list[Line]:
        sizes = self.standings.board.common_sizes
        return [
            Line(agent.name, self.styles[agent.name], sizes, *self.standings.curve(agent))
            for agent in self.standings.methods
        ]

    def _matrix_cell(self, row: str, column: str) -> tuple[str, str, str]:
        if row == column:
            return "level", "", ""
        named = {each.name: each for each in self.standings.methods}
        pair = Comparison(self.standings.board, named[row], named[column])
        difference, low, high = pair.difference, pair.low, pair.high
        kind, mark = _MARKS[pair.sign]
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
        whole = (
            [View("All datasets", AgentStandings(board), styles)] if len(board.sizes) > 1 else []
        )
        parts = [
            View(tables.short_id(setting.id), AgentStandings(board.only(setting)), styles)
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
