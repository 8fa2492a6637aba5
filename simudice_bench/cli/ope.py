"""`simudice-bench ope`"""

from pathlib import Path
from typing import Annotated

import typer

from simudice_bench.cli.environment import EnvArguments, ScoringEnv, open_env_if_named
from simudice_bench.cli.options import (
    Datasets,
    Episodes,
    Fresh,
    Jobs,
    Out,
    Resume,
    Scheduler,
    Seeds,
    Suite,
    Timeout,
    named,
    resumable,
)
from simudice_bench.cli.results import conclude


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
        typer.Option(
            "--name", metavar="NAME", help="What to call each --estimator, in the same order."
        ),
    ] = None,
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
    """Score off-policy estimators against exact values: their errors, ratios and intervals.

    By default, every built-in tabular estimator runs on every frozen dataset.
    """
    from simudice_bench.runs.benchmark import benchmark_ope

    with resumable():
        results = benchmark_ope(
            named(estimators, names, "--estimator"),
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
    conclude(results, out)
