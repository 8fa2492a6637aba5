"""`simudice-bench run`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from simudice_bench.cli.environment import EnvArguments, ScoringEnv, open_env_if_named
from simudice_bench.cli.terminal import print_table
from simudice_bench.errors import BenchError

if TYPE_CHECKING:
    from simudice_bench.results.results import Results

RIVAL = "simudice"
_COLUMNS = ["Rank", "Agent", "Score", "95% interval", "Return", "At floor", "Seeds", "Failed"]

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
    typer.Option("--name", help="What to call each --agent, in the same order."),
]
Datasets = Annotated[
    list[str] | None,
    typer.Option(
        "--dataset", metavar="ID", help="A dataset, in place of a suite. Repeat for more."
    ),
]
Suite = Annotated[str | None, typer.Option(help="paper, stochastic or suboptimal.")]


def run(
    suite: Suite = None,
    datasets: Datasets = None,
    agents: Agents = None,
    names: Names = None,
    episodes: Annotated[
        list[int] | None,
        typer.Option(help="A dataset size. Repeat for more.", show_default="5 to 500"),
    ] = None,
    seeds: Annotated[int, typer.Option(help="Seeds for each dataset and size.")] = 20,
    jobs: Jobs = None,
    out: Out = Path("results"),
    resume: Annotated[
        bool, typer.Option("--resume", help="Reuse finished trials of the same code and data.")
    ] = False,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Fail a trial that takes longer.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the trials on this Dask cluster.")
    ] = None,
    env: ScoringEnv = None,
    env_arguments: EnvArguments = None,
) -> None:
    """Run agents over a suite and write the leaderboard.

    By default, every built-in tabular agent runs on the paper suite.
    """
    from simudice_bench.running import benchmark

    try:
        results = benchmark(
            named(agents, names),
            suite,
            datasets=datasets,
            episodes=episodes,
            seeds=seeds,
            jobs=jobs,
            out=out,
            resume=resume,
            timeout=timeout,
            scheduler=scheduler,
            env=open_env_if_named(env, env_arguments),
        )
    except KeyboardInterrupt:
        print("Interrupted. Add --resume to the same command to go on.", file=sys.stderr)
        raise typer.Exit(130) from None
    _print_results(results)
    print(f"Leaderboard: {out / 'index.html'} and {out / 'README.md'}")
    for name, count in results.failures.items():
        print(f"{name}: {count} trials failed and score 0.", file=sys.stderr)
    raise typer.Exit(1 if results.failures else 0)


def named(
    agents: list[str] | None, names: list[str] | None, option: str = "--agent"
) -> list[str] | dict[str, str] | None:
    if not names:
        return agents
    if len(names) != len(agents or ()) or len(set(names)) < len(names):
        raise BenchError(f"Give one --name for each {option}, all different, or none at all.")
    return dict(zip(names, agents or (), strict=True))


def _print_results(results: "Results") -> None:
    from simudice_bench.harness.specs import built_in_agents
    from simudice_bench.report.tables import standings_table
    from simudice_bench.results.comparison import Comparison
    from simudice_bench.results.standings import Standings

    for board in results.boards():
        print(f"{board.coverage}\n")
        standings = Standings(board)
        print_table(standings_table(standings).only(_COLUMNS))
        if (ranks := [row.rank for row in standings.rows]) != sorted(ranks):
            print("\nA rank counts the agents that are significantly better, so noise can lift it.")
        if published := [agent.name for agent in board.agents if agent.published]:
            print(f"\nFrom the published trials: {', '.join(published)}.")
        rival = next((agent for agent in board.agents if agent.name == RIVAL), None)
        for agent in board.agents:
            if rival and agent in results.agents and agent.name not in built_in_agents():
                print(f"\n{Comparison(board, agent, rival).verdict}")
        print()
