"""A table holds cells of text, and writes itself as Markdown or LaTeX."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from simudice_bench.data.suites import FRESH, suite_of
from simudice_bench.report.latex import latex_table

MISSING = "n/a"


class Cell(NamedTuple):
    text: str
    key: float | None = None  # its number; None for text, which aligns left


class Table(NamedTuple):
    header: list[str]
    rows: list[list[Cell]]

    @classmethod
    def of(cls, columns: Mapping[str, Sequence[Cell]]) -> "Table":
        return cls(list(columns), [list(row) for row in zip(*columns.values(), strict=True)])

    @property
    def is_text(self) -> list[bool]:
        return [cell.key is None for cell in self.rows[0]]

    def markdown(self) -> str:
        rule = [":--" if text else "--:" for text in self.is_text]
        header, *body = (list(map(markdown_text, line)) for line in self._lines)
        return "".join(f"| {' | '.join(line)} |\n" for line in (header, rule, *body))

    def latex(self, comment: str) -> str:
        return latex_table(self._lines, self.is_text, comment)

    @property
    def _lines(self) -> list[list[str]]:
        return [self.header, *([cell.text for cell in row] for row in self.rows)]


def markdown_text(text: str) -> str:
    """Escape text, so that nothing a user wrote is markup."""
    text = re.sub(r"[\\`*_\[\]|~$#]", r"\\\g<0>", " ".join(text.splitlines()))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def number(value: float, style: str = ".1f") -> Cell:
    if math.isnan(value):
        return Cell(MISSING, math.nan)
    return Cell(format(value, re.sub(r"^\+?", r"\g<0>z", style)), value)  # z: no "-0.0"


def interval(low: float, high: float, style: str = ".1f") -> Cell:
    text = f"{number(low, style).text} to {number(high, style).text}"
    return Cell(MISSING if math.isnan(low) else text, low)


def short_id(dataset_id: str) -> str:
    if suite_of(dataset_id):
        return dataset_id.removeprefix("simudice/").removesuffix(FRESH).removesuffix("-v0")
    return dataset_id
