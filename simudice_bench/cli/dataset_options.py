"""What the `datasets` commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from simudice_bench.data.suites import SUITES
from simudice_bench.errors import BenchError, check_choice

if TYPE_CHECKING:
    from simudice_bench.data.dataset import Dataset

Id = Annotated[str, typer.Argument(metavar="ID", help="For example simudice/taxi/eps40-v0.")]
Ids = Annotated[list[str] | None, typer.Argument(metavar="ID", show_default=False)]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what is already there.")]
Suite = Annotated[str | None, typer.Option(help=f"One of: {', '.join(SUITES)}.")]
Episodes = Annotated[int | None, typer.Option(help="Only this many, as the harness draws them.")]
Seed = Annotated[
    int | None, typer.Option(help="Makes a drawn dataset, and picks --episodes.", show_default="0")
]


def chosen_ids(ids: list[str] | None, suite: str | None) -> list[str]:
    if suite is None:
        return list(dict.fromkeys(ids or ()))
    check_choice("suite", suite, SUITES)
    if ids:
        raise BenchError("Give dataset ids or --suite, not both.")
    return list(SUITES[suite])


def report_written(data: "Dataset", place: Path) -> None:
    print(f"Wrote {data.n_episodes:,} episodes, {len(data):,} steps, to {place}.")
