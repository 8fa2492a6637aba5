"""Read a CSV of trials, as we wrote it or as a spreadsheet saved it again."""

import csv
import io
import math
import re
from itertools import product, zip_longest
from pathlib import Path

import numpy as np

from simudice_bench.errors import BenchError
from simudice_bench.results.trials import DatasetKey, Outcome, Schema
from simudice_bench.spreadsheet import cell_text

Seeds = dict[tuple[DatasetKey, int], int]  # how many each dataset and size has
FIX = (
    "Restore it, or move it and its .json out of the folder. To work on trials in a spreadsheet, "
    "open a copy."
)


def read_table(path: Path, text: str, schema: Schema, seeds: Seeds) -> Outcome:
    """Return (rows, metrics) values and (rows,) errors, in the order of `seeds`."""
    return _read_tidy(text, schema, seeds) or _read_any(path, text, schema, seeds)


def row_keys(schema: Schema, seeds: Seeds) -> list[tuple]:
    """List each row's dataset, size, seed and any case, in the order that we write them."""
    cases = [schema.cases] if schema.case else []
    return [
        key
        for (dataset, size), count in seeds.items()
        for key in product([dataset.id], [size], range(count), *cases)
    ]


def _read_tidy(text: str, schema: Schema, seeds: Seeds) -> Outcome | None:
    """Read a table that is laid out as we write it and has no failure, or else return None.

    Every run reads the published tables, and NumPy is four times as fast as `_read_any`.
    """
    header, _, body = text.partition("\n")
    if header != ",".join(schema.header) or not body.strip():
        return None
    # NumPy refuses an empty number. One pass would miss the second of two in a row.
    lines = body.replace(",,", ",nan,").replace(",,", ",nan,").split("\n")
    keys = [(key, float if key in ("episodes", "seed") else object) for key in schema.keys]
    columns = [("name", "U1"), *keys, ("values", float, len(schema.metrics)), ("error", "U1")]
    try:
        table = np.loadtxt(lines, columns, comments=None, delimiter=",", quotechar='"', ndmin=1)
    except ValueError:
        return None
    if (table["error"] != "").any() or table[list(schema.keys)].tolist() != row_keys(schema, seeds):
        return None
    return Outcome(table["values"], np.full(len(table), "", object))


def _read_any(path: Path, text: str, schema: Schema, seeds: Seeds) -> Outcome:
    """Read rows and columns in any order, with any delimiter and decimal mark."""
    columns = _read_columns(path, text.lstrip(), schema)
    ids = [cell_text(cell.strip()) for cell in columns["dataset"]]
    keys = zip(ids, *(map(_key, columns[name]) for name in schema.keys[1:]), strict=True)
    rows = {key: row for row, key in enumerate(keys)}
    order = []
    for key in row_keys(schema, seeds):
        if (row := rows.pop(tuple(map(str, key)), None)) is None:
            trial = "{}, {} episodes, seed {}".format(*key)
            raise BenchError(f"{path} lacks the trial {trial}. {FIX}")
        order.append(row)
    if len(order) != len(ids):
        fault = f"has a trial that was not run: {min(rows)}" if rows else "has a trial twice"
        raise BenchError(f"{path} {fault}. {FIX}")
    try:
        values = np.array([list(map(_number, columns[name])) for name in schema.metrics]).T
    except ValueError as error:
        raise BenchError(f"{path} is damaged: {error}. {FIX}") from None
    return Outcome(values[order], np.array(list(map(cell_text, columns["error"])), object)[order])


def _read_columns(path: Path, text: str, schema: Schema) -> dict[str, tuple[str, ...]]:
    try:
        delimiter = max(",;\t", key=text.partition("\n")[0].count)
        lines = csv.reader(io.StringIO(text, None), delimiter=delimiter, skipinitialspace=True)
        found = zip_longest(*filter(any, lines), fillvalue="")
        columns = {column[0].strip().lower(): column[1:] for column in found}
    except csv.Error as error:
        raise BenchError(f"{path} is damaged: {error}. {FIX}") from None
    if missing := [name for name in schema.header[1:] if name not in columns]:
        raise BenchError(
            f"{path} has no column {missing[0]!r}: it must be a CSV in UTF-8 whose first line is "
            f"the header. {FIX}"
        )
    return columns


def _key(cell: str) -> str:
    """Read a size, seed or target. A spreadsheet may show a whole number with decimals."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell.strip())


def _number(cell: str) -> float:
    return float(cell.replace(",", ".")) if cell.strip() else math.nan
