"""Define `simudice-bench datasets generate`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import simudice_bench as sb
from simudice_bench.cli.options import (
    Env,
    EnvArguments,
    Horizon,
    Ids,
    Overwrite,
    Suite,
    chosen_ids,
    given_options,
    open_env_if_named,
    with_options,
)
from simudice_bench.cli.terminal import report_written
from simudice_bench.data.minari.store import dataset_folder
from simudice_bench.data.suites import STANDARD_IDS, SUITES, is_drawn
from simudice_bench.errors import BenchError, suggestion
from simudice_bench.progress import spinner


def recipe_options(
    epsilon: Annotated[
        float | None,
        typer.Option(
            help="The share of uniform actions.", show_default="0.1, or 0 with --behavior"
        ),
    ] = None,
    episodes: Annotated[int | None, typer.Option(help="To log.", show_default="1000")] = None,
    seed: Annotated[int | None, typer.Option(help="For all draws.", show_default="0")] = None,
    horizon: Horizon = None,
    behavior: Annotated[
        Path | None, typer.Option(metavar="POLICY.npy", help="Follow this policy; learn none.")
    ] = None,
    training_episodes: Annotated[
        int | None, typer.Option(help="For the behaviour's learner.", show_default="10000")
    ] = None,
    planning_steps: Annotated[
        int | None, typer.Option(help="Above 0, Dyna-Q learns the behaviour.", show_default="0")
    ] = None,
    stop_at_score: Annotated[
        float | None, typer.Option(help="Stop learning once the behaviour scores this.")
    ] = None,
) -> None:
    """These options say how a dataset of the user's own is collected."""


@with_options(recipe_options)
def generate(
    ids: Ids = None,
    env: Env = None,
    env_arguments: EnvArguments = None,
    suite: Suite = None,
    overwrite: Overwrite = False,
    **options: Any,
) -> None:
    """Make a dataset of your own (ID --env ENV), or rebuild standard ones.

    A standard dataset is rebuilt from its recipe, compared with its frozen copy and written to the
    Minari store. Without an ID or a suite, those are the paper suite's.
    """
    options = given_options(options)
    chosen = chosen_ids(ids, suite) or list(SUITES["paper"])
    if env is not None and len(chosen) == 1:
        from simudice_bench.data.policy_file import read_policy

        real: Any = open_env_if_named(env, env_arguments)
        if "behavior" in options:
            options["behavior"] = read_policy(options["behavior"])
        with spinner(f"Generating {chosen[0]}"):
            data = sb.generate_dataset(chosen[0], real, **options, overwrite=overwrite)
        report_written(data, dataset_folder(chosen[0]))
    elif env is not None or options or env_arguments:
        raise BenchError(
            "The standard datasets' recipes are fixed. For one of your own, give a single new id "
            "and --env, without --suite: datasets generate me/name-v0 --env taxi"
        )
    else:
        _generate_standard(chosen, overwrite)


def _generate_standard(ids: list[str], overwrite: bool) -> None:
    from simudice_bench.data.standard import install_standard, read_frozen
    from simudice_bench.data.verification import check_recipe

    for dataset_id in ids:
        if is_drawn(dataset_id):
            raise BenchError(
                f"{dataset_id} is drawn anew for each seed, and needs no generating. To put one "
                f"draw in the Minari store: datasets save {dataset_id} me/name-v0 --seed 0"
            )
        if dataset_id not in STANDARD_IDS:
            raise BenchError(
                f"{dataset_id} is not a standard dataset.{suggestion(dataset_id, STANDARD_IDS)} "
                "To make one of your own, add --env."
            )
    failed = False
    for dataset_id in ids:
        written = install_standard(read_frozen(dataset_id), overwrite=overwrite)
        done = "written to the Minari store" if written else "already in the Minari store"
        try:
            with spinner(f"Rebuilding {dataset_id}"):
                check_recipe(dataset_id)
            print(f"{dataset_id}: rebuilt from its recipe, {done}.", flush=True)
        except BenchError as error:
            print(f"{dataset_id}: {done}. {error}", file=sys.stderr)
            failed = not overwrite  # Restoring a copy has succeeded even so.
    raise typer.Exit(1 if failed else 0)
