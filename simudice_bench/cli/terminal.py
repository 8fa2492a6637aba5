"""Print what several commands print. A table's cells are text, never markup."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from simudice_bench.data.dataset import Dataset
    from simudice_bench.report.tables import TextTable

_UNLIMITED = 1_000  # columns, for a pipe or a file, where wrapping would only break names


def print_table(table: "TextTable") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    printed = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for title, is_text in zip(table.header, table.is_text, strict=True):
        printed.add_column(
            Text(title),
            justify="left" if is_text else "right",
            overflow="fold",
            no_wrap=not is_text,
        )
    for row in table.rows:
        printed.add_row(*map(Text, row))
    Console(width=None if Console().is_terminal else _UNLIMITED).print(printed)


def report_written(data: "Dataset", place: Path) -> None:
    print(f"Wrote {data.n_episodes:,} episodes, {len(data):,} steps, to {place}.")
