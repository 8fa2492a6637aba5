"""`simudice-bench explain`"""

from pathlib import Path
from typing import Annotated

import typer

from simudice_bench.cli.options import EnvArguments, Fresh, ScoringEnv, open_env_if_named
from simudice_bench.cli.terminal import print_table
from simudice_bench.errors import check_integer
from simudice_bench.progress import spinner


def explain(
    agent: Annotated[str, typer.Argument(metavar="SPEC", help="An agent, as `run` takes it.")],
    dataset: Annotated[str, typer.Option(metavar="ID", help="The trial's dataset.")],
    episodes: Annotated[int, typer.Option(metavar="N", help="The trial's dataset size.")],
    other: Annotated[
        str | None,
        typer.Argument(metavar="OTHER", help="A second agent, to see where they differ."),
    ] = None,
    seed: Annotated[int, typer.Option(help="The trial's seed.")] = 0,
    fresh: Fresh = False,
    states: Annotated[int, typer.Option(metavar="N", help="How many states to list.")] = 8,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the regret as PDF, SVG or PNG.")
    ] = None,
    env: ScoringEnv = None,
    env_arguments: EnvArguments = None,
) -> None:
    """Fit one trial again, and say in which states its policy loses, and why."""
    from simudice_bench.report import drawing, regret_tables
    from simudice_bench.runs.explain import explain_trial

    check_integer("--states", states, 1)
    if plot:
        drawing.figure_format(plot)
    specs = [agent] if other is None else [agent, other]
    scoring_env = open_env_if_named(env, env_arguments)
    explained = explain_trial(specs, dataset, episodes, seed, scoring_env, fresh)
    print(f"{dataset}, {episodes} episodes, seed {seed}")
    print(regret_tables.summary(explained))
    for heading, table in regret_tables.sections(explained, states):
        print(f"\n{heading}\n")
        print_table(table)
    if plot:
        with spinner(f"Writing {plot}"):
            from simudice_bench.report.regret_plots import plot_regret

            drawing.save(plot_regret(explained), plot)
        print(f"\nWrote {plot}.")
