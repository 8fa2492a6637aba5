"""The options that several commands share."""

import sys
from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from simudice_bench.cli.environment import EnvArguments, ScoringEnv, open_env_if_named
from simudice_bench.errors import BenchError

Out = Annotated[Path, typer.Option(help="The results folder.")]
Jobs = Annotated[int | None, typer.Option(help="Worker processes.", show_default="all cores")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what is already there.")]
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
    typer.Option(
        "--name",
        metavar="NAME",
        help="What to call each --agent or --estimator, in the same order.",
    ),
]
Datasets = Annotated[
    list[str] | None,
    typer.Option(
        "--dataset", metavar="ID", help="A dataset, in place of a suite. Repeat for more."
    ),
]
Suites = Annotated[
    list[str] | None,
    typer.Option(
        "--suite",
        metavar="NAME",
        help="worlds, sepsis, minigrid, paper, stochastic or suboptimal. Repeat for more.",
    ),
]
Fresh = Annotated[
    bool, typer.Option("--fresh", help="Collect a frozen dataset's episodes anew for each seed.")
]
Cache = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="PATH",
        help="A file or folder that trials may share, as it holds nothing from the data.",
    ),
]


def data_options(
    suite: Suites = None,
    datasets: Datasets = None,
    episodes: Annotated[
        list[int] | None,
        typer.Option(
            metavar="N", help="A dataset size. Repeat for more.", show_default="the suite's own"
        ),
    ] = None,
    seeds: Annotated[
        int | None,
        typer.Option(help="Seeds for each dataset and size.", show_default="the suite's own"),
    ] = None,
    fresh: Fresh = False,
    env: ScoringEnv = None,
    env_arguments: EnvArguments = None,
    cache: Cache = None,
) -> None:
    """These options say which trials run."""


def engine_options(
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
) -> None:
    """These options say how they run."""


def with_options(*groups: Callable) -> Callable[[Callable], Callable]:
    """Give a command the groups' options as `**options`, except those that it declares itself."""

    def decorate(command: Callable) -> Callable:
        declared: dict[str, Parameter] = {}
        for function in (command, *groups):
            for name, parameter in signature(function).parameters.items():
                if parameter.kind is not Parameter.VAR_KEYWORD:
                    declared.setdefault(name, parameter)
        vars(command)["__signature__"] = Signature(list(declared.values()))
        return command

    return decorate


def runs_trials(command: Callable) -> Callable:
    """Make the command's `--env` an environment, and say how to go on after Ctrl-C."""

    @wraps(command)
    def run(**options: Any) -> None:
        if "env" in options:
            options["env"] = open_env_if_named(options["env"], options.pop("env_arguments"))
        try:
            command(**options)
        except KeyboardInterrupt:
            print("Interrupted. Add --resume to the same command to go on.", file=sys.stderr)
            raise typer.Exit(130) from None

    return run


def given_options(options: dict[str, Any]) -> dict[str, Any]:
    """Leave out those that the user did not give, so that the library's defaults hold."""
    return {name: value for name, value in options.items() if value not in (None, (), [])}


def named(
    agents: list[str] | None, names: list[str] | None, option: str = "--agent"
) -> list[str] | dict[str, str] | None:
    if not names:
        return agents
    if len(names) != len(agents or ()) or len(set(names)) < len(names):
        raise BenchError(f"Give one --name for each {option}, all different, or none at all.")
    return dict(zip(names, agents or (), strict=True))
