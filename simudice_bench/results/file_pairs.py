"""Replace a JSON record and its CSV table together, even if the writer is killed."""

import hashlib
import re
from pathlib import Path

from simudice_bench.files import write_atomically


def write_pair(folder: Path, stem: str, record_text: str, table_text: str) -> None:
    """The moment of change is the record's rename. The caller holds the folder's lock."""
    record, table, next_record, next_table = _paths(folder, stem)
    if current_pair(folder, stem)[1] == next_table:
        next_table.replace(table)
    write_atomically(next_record, record_text)
    write_atomically(next_table, table_text)
    next_record.replace(record)
    next_table.replace(table)


def current_pair(folder: Path, stem: str) -> tuple[Path, Path]:
    """Find the record and its table, which a kill between the two renames leaves waiting."""
    record, table, next_record, next_table = _paths(folder, stem)
    return record, next_table if next_table.exists() and not next_record.exists() else table


def pair_stems(folder: Path) -> list[str]:
    """List the pairs, leaving out hidden files and spreadsheets' lock files."""
    return sorted({file.stem for kind in ("json", "csv") for file in folder.glob(f"[!.~]*.{kind}")})


def _paths(folder: Path, stem: str) -> list[Path]:
    names = f"{stem}.json", f"{stem}.csv", f".{stem}.json.next", f".{stem}.csv.next"
    return [folder / name for name in names]


def file_stem(name: str) -> str:
    """Make a file name that is safe on every system, and differs for different names."""
    readable = "-".join(re.findall(r"[a-z0-9]+", name.lower()))[:60]
    if readable == name and not re.fullmatch(r"con|prn|aux|nul|(com|lpt)\d", name):
        return name
    return f"{readable}_{hashlib.sha256(name.encode()).hexdigest()[:10]}"
