"""Tables of text, and their Markdown and LaTeX forms."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from simudice_bench.data.suites import FRESH, suite_of
from simudice_bench.report.latex import latex_table
from simudice_bench.results.comparison import Comparison
from simudice_bench.results.standings import Standings

MISSING = "n/a"


class Cell(NamedTuple):
    text: str
    key: float | None = None  # its number; None for text, which aligns left


class Table(NamedTuple):
    header: list[str]
    rows: list[list[Cell]]
    keys: int = 1  # the columns that name a row

    @classmethod
    def of(cls, columns: Mapping[str, Sequence[Cell]], keys: int = 1) -> "Table":
        return cls(list(columns), [list(row) for row in zip(*columns.values(), strict=True)], keys)

    @property
    def is_text(self) -> list[bool]:
        return [cell.key is None for cell in self.rows[0]]

    def only(self, columns: list[str]) -> "Table":
        places = [self.header.index(column) for column in columns if column in self.header]
        return Table([self.header[i] for i in places], [[r[i] for i in places] for r in self.rows])

    def markdown(self) -> str:
        rule = [":--" if text else "--:" for text in self.is_text]
        header, *body = (list(map(markdown_text, line)) for line in self._lines)
        return "".join(f"| {' | '.join(line)} |\n" for line in (header, rule, *body))

    def latex(self, comment: str) -> str:
        return latex_table(self._lines, self.is_text, self.keys, comment)

    @property
    def _lines(self) -> list[list[str]]:
        return [self.header, *([cell.text for cell in row] for row in self.rows)]


def markdown_text(text: str) -> str:
    """Users' text stays text."""
    text = re.sub(r"[\\`*_\[\]|~$#]", r"\\\g<0>", " ".join(text.splitlines()))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def number(value: float, style: str = ".1f") -> Cell:
    if math.isnan(value):
        return Cell(MISSING, math.nan)
    return Cell(format(value, re.sub(r"^\+?", r"\g<0>z", style)), value)  # z: no "-0.0"


def interval(low: float, high: float, style: str = ".1f") -> Cell:
    text = f"{number(low, style).text} to {number(high, style).text}"
    return Cell(MISSING if math.isnan(low) else text, low)


def standings_table(standings: Standings) -> Table:
    rows = standings.rows
    columns = {
        "Agent": [Cell(r["agent"]) for r in rows],
        "Score": [number(r["score"]) for r in rows],
        "95% interval": [interval(r["low"], r["high"]) for r in rows],
    }
    if all(math.isnan(r["training_score"]) for r in rows):
        columns["Worst tenth"] = [number(r["cvar"]) for r in rows]
    else:
        columns["Training"] = [number(r["training_score"]) for r in rows]
    return ranking_table(columns, rows)


def ope_table(standings: Standings) -> Table:
    rows = standings.rows
    columns = {
        "Estimator": [Cell(r["estimator"]) for r in rows],
        "Error": [number(r["error"], ".3f") for r in rows],
        "95% interval": [interval(r["low"], r["high"], ".3f") for r in rows],
        "Covers": [number(r["coverage"], ".0%") for r in rows],
        "Width": [number(r["width"], ".2f") for r in rows],
        "Its rank": [number(r["interval_rank"], ".0f") for r in rows],
    }
    table = ranking_table(columns, rows)
    return table.only([title for title in table.header if title != "Seeds"])  # for 80 columns


def ranking_table(columns: dict[str, list[Cell]], rows: Sequence[dict]) -> Table:
    """`columns` between the ranks and the seeds, then any failures. It is for a terminal."""
    columns = {
        "Rank": [number(r["rank"], ".0f") for r in rows],
        "Range": [interval(r["rank_low"], r["rank_high"], ".0f") for r in rows],
        **columns,
        "Seeds": [number(r["seeds"], ".0f") for r in rows],
    }
    if any(row["failed"] for row in rows):
        columns["Failed"] = [number(r["failed"], ".0f") for r in rows]
    return Table.of(columns)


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
    return Table.of(columns)


def short_id(dataset_id: str) -> str:
    if suite_of(dataset_id):
        return dataset_id.removeprefix("simudice/").removesuffix(FRESH).removesuffix("-v0")
    return dataset_id
