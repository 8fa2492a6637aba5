"""`simudice-bench run`"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mode
from typing import TYPE_CHECKING, Annotated

import typer

from simudice_bench.cli.environment import EnvArguments, ScoringEnv, open_env_if_named
from simudice_bench.cli.terminal import print_table
from simudice_bench.errors import BenchError

if TYPE_CHECKING:
    from simudice_bench.report.tables import Table
    from simudice_bench.results.results import TrackResults
    from simudice_bench.results.standings import Standings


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


def run(
    suite: Suite = None,
    datasets: Datasets = None,
    agents: Agents = None,
    names: Names = None,
    episodes: Episodes = None,
    seeds: Seeds = None,
    fresh: Fresh = False,
    jobs: Jobs = None,
    out: Out = Path("results"),
    resume: Resume = False,
    timeout: Timeout = None,
    scheduler: Scheduler = None,
    env: ScoringEnv = None,
    env_arguments: EnvArguments = None,
) -> None:
    """Run agents over a suite and write the leaderboard.

    By default, every built-in tabular agent runs on the paper suite.
    """
    from simudice_bench.report.tables import standings_table
    from simudice_bench.runs.benchmark import benchmark

    with resumable():
        results = benchmark(
            named(agents, names),
            suite,
            datasets=datasets,
            episodes=episodes,
            seeds=seeds,
            fresh=fresh,
            jobs=jobs,
            out=out,
            resume=resume,
            timeout=timeout,
            scheduler=scheduler,
            env=open_env_if_named(env, env_arguments),
        )
    conclude(results, out, standings_table)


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


def conclude(results: "TrackResults", out: Path, table: "Callable[[Standings], Table]") -> None:
    """Print each board with the verdicts on the user's methods, and exit."""
    from simudice_bench.report.shown import PRESENTATIONS

    shown = PRESENTATIONS[results.columns]
    own = shown.own_names(results)
    for board in results.boards():
        print("\n".join([board.coverage, *board.caveats, ""]))
        print_table(table(results.standings_of(board)))
        if published := [each.name for each in board.methods if each.published]:
            print(f"\nFrom the published trials: {', '.join(published)}.")
        rival = shown.rival_among(board.methods)
        for first in board.methods:
            if rival and first in results.methods and first.name in own:
                print(f"\n{results.comparison_of(board, first, rival).verdict}")
        print()
    print(f"Leaderboard: {out / 'index.html'} and {out / 'README.md'}")
    for name, errors in results.errors.items():
        print(f"{name}: {len(errors)} trials failed, most with: {mode(errors)}", file=sys.stderr)
    raise typer.Exit(1 if results.errors else 0)
