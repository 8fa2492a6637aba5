"""`simudice-bench run` and `simudice-bench ope`"""

from typing import Annotated, Any

import typer

from simudice_bench.cli.options import (
    Agents,
    Names,
    data_options,
    engine_options,
    named,
    runs_trials,
    with_options,
)
from simudice_bench.cli.results import conclude


@runs_trials
@with_options(data_options, engine_options)
def run(agents: Agents = None, names: Names = None, **options: Any) -> None:
    """Run agents over a suite and write the leaderboard.

    By default, every built-in tabular agent runs on the paper suite.
    """
    from simudice_bench.runs.benchmark import benchmark

    conclude(benchmark(named(agents, names), **options), options["out"])


@runs_trials
@with_options(data_options, engine_options)
def ope(
    estimators: Annotated[
        list[str] | None,
        typer.Option(
            "--estimator",
            metavar="SPEC",
            help="A built-in name, or file.py:Name or module:Name for a function of (data, policy, "
            "gamma), with any parameters as name[key=value]. Repeat for more.",
        ),
    ] = None,
    names: Names = None,
    **options: Any,
) -> None:
    """Score off-policy estimators against exact values: their errors, ratios and intervals.

    By default, every built-in tabular estimator runs on every frozen dataset.
    """
    from simudice_bench.runs.benchmark import benchmark_ope

    conclude(benchmark_ope(named(estimators, names, "--estimator"), **options), options["out"])
