"""The options that several commands share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from simudice_bench.errors import BenchError

Out = Annotated[Path, typer.Option(help="The results folder.")]
Jobs = Annotated[int | None, typer.Option(help="Worker processes.", show_default="all cores")]
Agents = Annotated[
    list[str] | None,
    typer.Option(
        "--agent",
        metavar="SPEC",
        help="name, file.py:Name or module:Name, with any parameters as name[key=value]. "
        "Repeat for more.",
    ),
]
Names = Annotated[
    list[str] | None,
    typer.Option("--name", metavar="NAME", help="What to call each --agent, in the same order."),
]
Datasets = Annotated[
    list[str] | None,
    typer.Option(
        "--dataset", metavar="ID", help="A dataset, in place of a suite. Repeat for more."
    ),
]
Suite = Annotated[
    list[str] | None,
    typer.Option(
        "--suite",
        metavar="NAME",
        help="worlds, sepsis, minigrid, paper, stochastic or suboptimal. Repeat for more.",
    ),
]
Episodes = Annotated[
    list[int] | None,
    typer.Option(
        metavar="N", help="A dataset size. Repeat for more.", show_default="the suite's own"
    ),
]
Seeds = Annotated[
    int | None,
    typer.Option(help="Seeds for each dataset and size.", show_default="the suite's own"),
]
Fresh = Annotated[
    bool, typer.Option("--fresh", help="Collect a frozen dataset's episodes anew for each seed.")
]
Resume = Annotated[
    bool, typer.Option("--resume", help="Reuse finished trials of the same code and data.")
]
Timeout = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Fail a trial that takes longer.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run the trials on this Dask cluster.")
]


@contextmanager
def resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print("Interrupted. Add --resume to the same command to go on.", file=sys.stderr)
        raise typer.Exit(130) from None


def named(
    agents: list[str] | None, names: list[str] | None, option: str = "--agent"
) -> list[str] | dict[str, str] | None:
    if not names:
        return agents
    if len(names) != len(agents or ()) or len(set(names)) < len(names):
        raise BenchError(f"Give one --name for each {option}, all different, or none at all.")
    return dict(zip(names, agents or (), strict=True))
