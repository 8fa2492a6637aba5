"""Reading a CSV of trials, as we wrote it or as a spreadsheet saved it again."""

import csv
import io
import math
import re
from collections.abc import Callable
from itertools import product, zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from simudice_bench.errors import BenchError
from simudice_bench.results.trials import DatasetKey, Outcome, Schema
from simudice_bench.spreadsheet import cell_text

Seeds = dict[tuple[DatasetKey, int], int]  # how many each setting and size has
FIX = (
    "Restore it, or move it and its .json out of the folder. To work on trials in a spreadsheet, "
    "open a copy."
)


def read_table(path: Path, text: str, schema: Schema, seeds: Seeds) -> Outcome:
    """(rows, metrics) values and (rows,) errors, in the order of `seeds`, whatever the text's."""
    cells = _read_cells(path, text.lstrip(), (*schema.keys, *schema.metrics, "error"))
    keys = [_converted(cells[name], _key if i else _id) for i, name in enumerate(schema.keys)]
    rows = {key: row for row, key in enumerate(zip(*keys, strict=True))}
    labels = [schema.cases] if schema.case else []
    order = [
        rows.pop(key, -1)
        for (setting, size), count in seeds.items()
        for key in product([setting.id], [str(size)], map(str, range(count)), *labels)
    ]
    if -1 in order or len(order) != len(keys[0]):
        raise BenchError(f"{path} {_mismatch(order, rows, seeds, schema)}. {FIX}")
    try:
        values = np.array([_converted(cells[name], _number) for name in schema.metrics]).T
    except ValueError as error:
        raise BenchError(f"{path} is damaged: {error}. {FIX}") from None
    return Outcome(values[order], np.array(_converted(cells["error"], cell_text), object)[order])


def _read_cells(path: Path, text: str, names: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    try:
        delimiter = max(",;\t", key=text.partition("\n")[0].count)
        lines = csv.reader(io.StringIO(text, None), delimiter=delimiter, skipinitialspace=True)
        found = zip_longest(*filter(any, lines), fillvalue="")
        cells = {column[0].strip().lower(): column[1:] for column in found}
    except csv.Error as error:
        raise BenchError(f"{path} is damaged: {error}. {FIX}") from None
    if missing := [name for name in names if name not in cells]:
        raise BenchError(
            f"{path} has no column {missing[0]!r}: it must be a CSV in UTF-8 whose first line is "
            f"the header. {FIX}"
        )
    return cells


def _converted(cells: tuple[str, ...], convert: Callable[[str], Any]) -> list:
    """Each distinct text once: most of them repeat."""
    return list(map({text: convert(text) for text in set(cells)}.__getitem__, cells))


def _id(cell: str) -> str:
    return cell_text(cell.strip())


def _key(cell: str) -> str:
    """A size, seed or target. A spreadsheet may show a whole number with decimals."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell.strip())


def _number(cell: str) -> float:
    return float(cell.replace(",", ".")) if cell.strip() else math.nan


def _mismatch(order: list, spare: dict, seeds: Seeds, schema: Schema) -> str:
    if -1 not in order:
        return f"has a trial that was not run: {min(spare)}" if spare else "has a trial twice"
    places = [(s.id, size, seed) for (s, size), count in seeds.items() for seed in range(count)]
    lacking = places[order.index(-1) // len(schema.cases)]
    return "lacks the trial {}, {} episodes, seed {}".format(*lacking)
