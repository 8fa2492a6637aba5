"""`simudice-bench ope`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from simudice_bench.cli.environment import EnvArguments, ScoringEnv, open_env_if_named
from simudice_bench.cli.run import Datasets, Jobs, Out, Suite, named
from simudice_bench.cli.terminal import print_table


def ope(
    suite: Suite = None,
    datasets: Datasets = None,
    estimators: Annotated[
        list[str] | None,
        typer.Option(
            "--estimator",
            metavar="SPEC",
            help="A built-in name, or file.py:Name or module:Name for a function of (data, policy, "
            "gamma), with any parameters as name[key=value]. Repeat for more.",
        ),
    ] = None,
    names: Annotated[
        list[str] | None,
        typer.Option("--name", help="What to call each --estimator, in the same order."),
    ] = None,
    episodes: Annotated[
        list[int] | None,
        typer.Option(help="A dataset size. Repeat for more.", show_default="5, 20, 100, 500"),
    ] = None,
    seeds: Annotated[int, typer.Option(help="Seeds for each dataset and size.")] = 5,
    jobs: Jobs = None,
    out: Out = Path("results"),
    env: ScoringEnv = None,
    env_arguments: EnvArguments = None,
) -> None:
    """Score off-policy estimators against exact values and ratios.

    By default, every built-in estimator runs on every standard dataset.
    """
    from simudice_bench.report.ope_section import ope_table
    from simudice_bench.running_ope import benchmark_ope

    results = benchmark_ope(
        named(estimators, names, "--estimator"),
        suite,
        datasets=datasets,
        episodes=episodes,
        seeds=seeds,
        jobs=jobs,
        out=out,
        env=open_env_if_named(env, env_arguments),
    )
    board = results.boards[0]
    print(f"{board.coverage}\n")
    print_table(ope_table(board.standings))
    print(f"\nLeaderboard: {out / 'index.html'} and {out / 'README.md'}")
    for name, messages in results.failures.items():
        commonest = messages.most_common(1)[0][0]
        print(f"{name}: {messages.total()} trials failed, most with: {commonest}", file=sys.stderr)
    raise typer.Exit(1 if results.failures else 0)
