"""Declare what the `datasets` commands share."""

from pathlib import Path
from typing import Annotated

import typer

import simudice_bench as sb
from simudice_bench.data.suites import SUITES
from simudice_bench.errors import BenchError, check_choice

Ids = Annotated[list[str] | None, typer.Argument(metavar="ID", show_default=False)]
Suite = Annotated[str | None, typer.Option(help=f"One of: {', '.join(SUITES)}.")]


def chosen_ids(ids: list[str] | None, suite: str | None) -> list[str]:
    if suite is None:
        return list(dict.fromkeys(ids or ()))
    check_choice("suite", suite, SUITES)
    if ids:
        raise BenchError("Give dataset ids or --suite, not both.")
    return list(SUITES[suite])


def report_written(data: "sb.Dataset", place: Path) -> None:
    print(f"Wrote {data.n_episodes:,} episodes, {len(data):,} steps, to {place}.")
