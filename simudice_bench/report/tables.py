"""Tables of text, and their Markdown and LaTeX forms. `tables.html` has the HTML form."""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from simudice_bench.data.suites import STANDARD_IDS
from simudice_bench.report import escaping
from simudice_bench.results.comparison import Comparison
from simudice_bench.results.standings import Standings
from simudice_bench.results.statistics import mean_interval

MISSING = "n/a"


class Cell(NamedTuple):
    text: str
    key: float | None = None  # what the page sorts by; None for text, which aligns left


class Table(NamedTuple):
    header: list[str]
    rows: list[list[Cell]]

    @property
    def is_text(self) -> list[bool]:
        return [cell.key is None for cell in self.rows[0]]

    def only(self, columns: list[str]) -> "Table":
        places = [self.header.index(column) for column in columns if column in self.header]
        return Table([self.header[i] for i in places], [[r[i] for i in places] for r in self.rows])

    def markdown(self) -> str:
        rule = [":--" if text else "--:" for text in self.is_text]
        header, *body = self._texts(escaping.markdown)
        return "".join(f"| {' | '.join(line)} |\n" for line in (header, rule, *body))

    def latex(self, comment: str) -> str:
        columns = "".join("l" if text else "r" for text in self.is_text)
        header, *body = (" & ".join(line) + " \\\\\n" for line in self._texts(escaping.latex))
        return (
            f"% {comment}\n% Needs \\usepackage{{booktabs}}.\n\\begin{{tabular}}{{{columns}}}\n"
            f"\\toprule\n{header}\\midrule\n{''.join(body)}\\bottomrule\n\\end{{tabular}}\n"
        )

    def _texts(self, escape: Callable[[str], str]) -> list[list[str]]:
        lines = [self.header, *([cell.text for cell in row] for row in self.rows)]
        return [list(map(escape, line)) for line in lines]


def number(value: float, style: str = ".1f") -> Cell:
    if math.isnan(value):
        return Cell(MISSING, math.nan)
    return Cell(format(value, re.sub(r"^\+?", r"\g<0>z", style)), value)  # z: no "-0.0"


def interval(low: float, high: float, style: str = ".1f") -> Cell:
    text = f"{number(low, style).text} to {number(high, style).text}"
    return Cell(MISSING if math.isnan(low) else text, low)


def standings_table(standings: Standings) -> Table:
    rows = standings.rows
    style = ".2f" if any(abs(row["expected_return"]) >= 2 for row in rows) else ".3f"
    columns = {
        "Agent": [Cell(r["agent"]) for r in rows],
        "Score": [number(r["score"]) for r in rows],
        "95% interval": [interval(r["low"], r["high"]) for r in rows],
        "IQM": [number(r["iqm"]) for r in rows],
        "IQM interval": [interval(r["iqm_low"], r["iqm_high"]) for r in rows],
        "Worst tenth": [number(r["cvar"]) for r in rows],
        "Improvement": [number(r["improvement"], ".2f") for r in rows],
        "Return": [number(r["expected_return"], style) for r in rows],
        "Success": [number(r["success_rate"], ".0%") for r in rows],
        "At floor": [number(r["at_floor"], ".0%") for r in rows],
        "Below behaviour": [number(r["below_behavior"], ".0%") for r in rows],
        "Episodes to 90": [number(r["episodes_to_90"], ".0f") for r in rows],
    }
    return ranking_table(columns, rows)


def ope_table(standings: Standings) -> Table:
    rows = standings.rows
    columns = {
        "Estimator": [Cell(r["estimator"]) for r in rows],
        "Error": [number(r["error"], ".3f") for r in rows],
        "95% interval": [interval(r["low"], r["high"], ".3f") for r in rows],
        "Rank correlation": [number(r["rank_correlation"], ".2f") for r in rows],
        "Regret": [number(r["regret"], ".3f") for r in rows],
    }
    return ranking_table(columns, rows)


def ranking_table(columns: dict[str, list[Cell]], rows: Sequence[dict]) -> Table:
    """`columns` between the ranks and the seeds, then failures and sources if there are any."""
    columns = {
        "Rank": [number(r["rank"], ".0f") for r in rows],
        "Range": [interval(r["rank_low"], r["rank_high"], ".0f") for r in rows],
        **columns,
        "Seeds": [number(r["seeds"], ".0f") for r in rows],
    }
    if any(row["failed"] for row in rows):
        columns["Failed"] = [number(r["failed"], ".0f") for r in rows]
    if any(row["published"] for row in rows):
        columns["Source"] = [Cell("published" if r["published"] else "run here") for r in rows]
    return Table(list(columns), [list(cells) for cells in zip(*columns.values(), strict=True)])


def dataset_scores(standings: Standings) -> list[tuple]:
    """(dataset, agent, score, low, high, expected return) for each dataset and agent."""
    board = standings.board
    return [
        (
            setting.id,
            agent.name,
            *map(float, mean_interval([block.metric("score")])),
            float(block.metric("expected_return").mean()),
        )
        for agent in standings.methods
        for setting, block in zip(board.sizes, board.blocks(agent), strict=True)
    ]


def datasets_table(standings: Standings) -> Table:
    """Each agent's mean score on each dataset."""
    board = standings.board
    return Table(
        ["Agent", *(short_id(setting.id) for setting in board.sizes)],
        [
            [Cell(a.name), *(number(float(b.metric("score").mean())) for b in board.blocks(a))]
            for a in standings.methods
        ],
    )


def comparison_table(comparison: Comparison) -> Table:
    rows, measure = comparison.dataset_rows, comparison.board.measure
    style = f"+.{measure.digits}f"
    columns = {
        "Dataset": [Cell(short_id(r["dataset"])) for r in rows],
        measure.name.title(): [number(r["difference"], style) for r in rows],
        "95% interval": [interval(r["low"], r["high"], style) for r in rows],
    }
    if "return_difference" in rows[0]:
        columns["Raw return"] = [number(r["return_difference"], "+.2f") for r in rows]
        columns["Its interval"] = [
            interval(r["return_low"], r["return_high"], "+.2f") for r in rows
        ]
    columns["P(better)"] = [number(r["probability"], ".2f") for r in rows]
    return Table(list(columns), [list(cells) for cells in zip(*columns.values(), strict=True)])


def short_id(dataset_id: str) -> str:
    if dataset_id in STANDARD_IDS:
        return dataset_id.removeprefix("simudice/").removesuffix("-v0")
    return dataset_id
