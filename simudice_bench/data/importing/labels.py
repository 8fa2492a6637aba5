"""Number a log's states, actions and episodes from 0, whatever the order of its rows."""

import re
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from simudice_bench.data.importing.rows import Rows
from simudice_bench.errors import check_integer
from simudice_bench.limits import MAX_LABEL_LENGTH, MAX_PAIRS
from simudice_bench.spreadsheet import cell_text

MISSING = -1  # the number of an empty cell
SEPARATOR = " | "  # between the parts of a label that spans several columns
# An action such as 9.99 is a label if each value has this many rows on average.
MIN_ROWS_PER_DECIMAL_ACTION = 5

# 007 and 1E5 are names. 3.0 is 3, as pandas writes it in a column that has an empty cell.
INTEGER = re.compile(r"0|-?[1-9]\d{0,17}", re.ASCII)
DECIMAL = re.compile(r"-?(0|[1-9]\d{0,14})?\.\d+([eE][-+]?\d+)?|-?\d[eE]-\d+", re.ASCII)


class Numbering(NamedTuple):
    numbers: list[np.ndarray]  # (N,) for each role that shares the numbering
    parts: list[np.ndarray]  # (size,) the labels in each column

    @property
    def labels(self) -> np.ndarray:
        """Join the parts to (size,) integers or texts."""
        if len(self.parts) == 1:
            return self.parts[0]
        rows = zip(*(part.tolist() for part in self.parts), strict=True)
        return np.array([SEPARATOR.join(map(_quoted, row)) for row in rows], str)


def number_labels(rows: Rows, *roles: str) -> Numbering:
    """Number the labels of these roles' columns together, in sorted order."""
    columns = [rows.columns[role] for role in roles if role in rows.columns]
    first, *others = (_number_part(rows, part, roles[0]) for part in zip(*columns, strict=True))
    numbers, parts = first[0], [first[1]]
    for more, labels in others:
        numbers, keys = _pair_up(numbers, more, len(labels))
        parts = [*(part[keys // len(labels)] for part in parts), labels[keys % len(labels)]]
    return Numbering(np.split(numbers, len(columns)), parts)


def number_episodes(rows: Rows) -> np.ndarray:
    """Number the (N,) rows' episodes in natural order, so that c2 comes before c10."""
    numbers = np.zeros(len(rows), np.int32)
    for index, column in enumerate(rows.columns["episode"]):
        codes, texts = rows.texts(column)
        places = _natural_places(texts)
        more = places[codes]
        rows.refuse_any(more == MISSING, column, "the episode is missing. Fill it in.")
        numbers = _pair_up(numbers, more, len(places))[0] if index else more
    return numbers


def final_numbering(rows: Rows, found: Numbering, *roles: str) -> tuple[list[np.ndarray], int, Any]:
    """Return the numbers, their count and their labels. An export of ours keeps its numbers."""
    role, labels = roles[0], found.labels
    size = exported_integer(rows, f"n_{role}s")
    if size is None or labels.dtype.kind != "i" or not ((labels >= 0) & (labels < size)).all():
        return found.numbers, len(labels), labels
    check_integer(f"n_{role}s in {rows.source}", size, 1, MAX_PAIRS)
    numbers = [np.append(labels, MISSING).astype(np.int32)[each] for each in found.numbers]
    if f"{role}_label" not in rows.columns:
        return numbers, size, None
    names: dict[int, str] = {}
    for each, own in zip(roles, numbers, strict=False):
        for column in rows.columns.get(f"{each}_label", ()):
            codes, texts = rows.texts(column)
            if rows.delimiter:
                texts = list(map(cell_text, texts))
            chosen = np.full(size + 1, MISSING)
            chosen[own] = codes
            names |= {n: texts[code] for n, code in enumerate(chosen[:size].tolist()) if code >= 0}
    # A sample's rows need not hold every label.
    return numbers, size, np.array(_typed([names.get(n, f"#{n}") for n in range(size)]))


def exported_integer(rows: Rows, role: str) -> int | None:
    """Return the value of one of the constant columns that our exports have."""
    if role not in rows.columns or "n_states" not in rows.columns:
        return None
    texts = rows.texts(rows.columns[role][0])[1]
    value = _value(texts[0]) if len(texts) == 2 else None
    return value if isinstance(value, int) else None


def _number_part(
    rows: Rows, columns: Sequence[Hashable], role: str
) -> tuple[np.ndarray, np.ndarray]:
    """Return the numbers of these columns' cells, one column after another, and the labels."""
    found = [rows.texts(column) for column in columns]
    if rows.delimiter in (";", "\t"):
        found = [(codes, list(map(_with_point, texts))) for codes, texts in found]
    for column, (codes, texts) in zip(columns, found, strict=True):
        _check_discrete(rows, column, codes, texts, role)
    spellings = list(dict.fromkeys(text for _, texts in found for text in texts if text))
    values = _typed(spellings)
    labels = sorted(set(values))
    label_of = dict(zip(spellings, values, strict=True))
    numbers = [_positions(list(map(label_of.get, texts)), labels)[codes] for codes, texts in found]
    return np.concatenate(numbers), np.array(labels)


def _with_point(text: str) -> str:
    return text.replace(",", ".") if re.fullmatch(r"-?\d+,\d+([eE][-+]?\d+)?", text) else text


def _typed(texts: list[str]) -> list[Any]:
    """Return integers if all are; otherwise the text as it is."""
    values = list(map(_value, texts))
    return values if all(isinstance(value, int) for value in values) else texts


def _value(text: str) -> int | float | None:
    """Return the number that a label spells, if any."""
    if INTEGER.fullmatch(text):
        return int(text)
    if not DECIMAL.fullmatch(text):
        return None
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _check_discrete(
    rows: Rows, column: Hashable, codes: np.ndarray, texts: list[str], role: str
) -> None:
    long = np.array([len(text) > MAX_LABEL_LENGTH for text in texts])
    fault = f"{{}} goes on past the limit of {MAX_LABEL_LENGTH} characters. Use a shorter label."
    rows.refuse_any(long[codes], column, fault)
    if role == "action" and (len(texts) - 1) * MIN_ROWS_PER_DECIMAL_ACTION <= len(rows):
        return
    judged = texts[:-1][:10_000]  # enough to tell numbers from names
    if 2 * sum(_value(text) is not None for text in judged) > len(judged):
        first = next((i for i, text in enumerate(texts) if isinstance(_value(text), float)), None)
        if first is not None:
            rows.refuse_any(
                codes == first,
                column,
                f"{{}} is not a whole number, so the {role}s look continuous. Group the values "
                "into a few bins, for example with pandas.qcut(values, 10, labels=False). If they "
                "are names, put a letter before each.",
            )


def _natural_places(texts: list[str]) -> np.ndarray:
    """Each text's place among the distinct ones, by length and then by spelling."""
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    order = np.array(sorted(range(len(texts)), key=texts.__getitem__))
    order = order[lengths[order].argsort(kind="stable")]
    ordered, places = np.array(texts, object)[order], np.empty(len(texts), np.int32)
    places[order] = np.append(0, ordered[1:] != ordered[:-1]).cumsum() + MISSING  # "" is first
    return places


def _positions(values: list[Any], labels: list[Any]) -> np.ndarray:
    place = {label: index for index, label in enumerate(labels)}
    return np.array([place.get(value, MISSING) for value in values], np.int32)


def _pair_up(left: np.ndarray, right: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Return numbers for the pairs that occur, and each one's key, `left * width + right`."""
    whole = (left != MISSING) & (right != MISSING)
    numbers = np.full(len(left), MISSING, np.int32)
    numbers[whole], keys = pd.factorize((left.astype(np.int64) * width + right)[whole], sort=True)
    return numbers, keys


def _quoted(part: Any) -> str:
    """Escape a part, so that different parts never join to the same label."""
    return str(part).replace("\\", "\\\\").replace("|", "\\|")
