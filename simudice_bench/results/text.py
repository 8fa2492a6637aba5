"""Users' text in CSV cells and file names."""

import csv
import hashlib
import io
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def csv_text(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """CSV with numbers to 12 digits, NaN as an empty cell, and no text that runs as a formula."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)
    return buffer.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.12g}"
    if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value


def cell_text(cell: str) -> str:
    """The text that `csv_text` wrote as `cell`."""
    return cell.removeprefix("'")


def file_stem(name: str) -> str:
    """A file name that is safe on every system, and differs for different names."""
    readable = "-".join(re.findall(r"[a-z0-9]+", name.lower()))[:60]
    if readable == name and not re.fullmatch(r"con|prn|aux|nul|(com|lpt)\d", name):
        return name
    return f"{readable}_{hashlib.sha256(name.encode()).hexdigest()[:10]}"
