"""`simudice-bench datasets generate`"""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from simudice_bench.cli.dataset_options import Ids, Overwrite, Suite, chosen_ids, report_written
from simudice_bench.cli.environment import ENV_HELP, EnvArguments, Horizon, open_env
from simudice_bench.data.suites import STANDARD_IDS, SUITES, is_drawn
from simudice_bench.errors import BenchError, suggestion
from simudice_bench.progress import spinner


def generate(
    ids: Ids = None,
    env: Annotated[str | None, typer.Option(help=ENV_HELP)] = None,
    env_arguments: EnvArguments = None,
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
    suite: Suite = None,
    freeze: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Write frozen files or pins there instead."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Make a dataset of your own (ID --env ENV), or rebuild standard ones.

    A standard dataset is rebuilt from its recipe, compared with its frozen copy and written to the
    Minari store. Without an ID or a suite, those are the paper suite's.
    """
    recipe = {
        "epsilon": epsilon,
        "episodes": episodes,
        "seed": seed,
        "horizon": horizon,
        "behavior": behavior,
        "training_episodes": training_episodes,
        "planning_steps": planning_steps,
        "stop_at_score": stop_at_score,
    }
    options = {name: value for name, value in recipe.items() if value is not None}
    chosen = chosen_ids(ids, suite) or list(SUITES["paper"])
    if env is not None and len(chosen) == 1 and freeze is None:
        _generate_own(chosen[0], open_env(env, env_arguments), options, overwrite)
    elif env is not None or options or env_arguments:
        raise BenchError(
            "The standard datasets' recipes are fixed. For one of your own, give a single new id "
            "and --env, without --suite or --freeze: datasets generate me/name-v0 --env taxi"
        )
    elif freeze is not None and all(map(is_drawn, chosen)):
        _pin_drawn(chosen, freeze)
    else:
        _generate_standard(chosen, freeze, overwrite)


def _generate_own(dataset_id: str, env: Any, options: dict[str, Any], overwrite: bool) -> None:
    from simudice_bench.data.generation import generate_dataset
    from simudice_bench.data.minari.store import dataset_folder
    from simudice_bench.data.policy_file import read_policy

    if "behavior" in options:
        options["behavior"] = read_policy(options["behavior"])
    with spinner(f"Generating {dataset_id}"):
        data = generate_dataset(dataset_id, env, **options, overwrite=overwrite)
    report_written(data, dataset_folder(dataset_id))


def _generate_standard(ids: list[str], root: Path | None, overwrite: bool) -> None:
    from simudice_bench.data import standard, upkeep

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
        if root and (folder := standard.frozen_folder(dataset_id, root)).exists() and not overwrite:
            raise BenchError(f"{folder} already exists. Use another folder, or add --overwrite.")
    failed = False
    for dataset_id in ids:
        if root is None:
            written = standard.install_standard(
                standard.read_frozen(dataset_id), overwrite=overwrite
            )
            done = "written to the Minari store" if written else "already in the Minari store"
        try:
            with spinner(f"Rebuilding {dataset_id}"):
                rebuilt = upkeep.rebuild_standard(dataset_id)
        except BenchError as error:
            print(f"{dataset_id}: {'not frozen' if root else done}. {error}", file=sys.stderr)
            # Restoring a copy has succeeded even so.
            failed |= root is not None or not overwrite
            continue
        if root is not None:
            upkeep.freeze(rebuilt, root)
            done = f"frozen in {root}"
        print(f"{dataset_id}: rebuilt from its recipe, {done}.", flush=True)
    raise typer.Exit(1 if failed else 0)


def _pin_drawn(ids: list[str], root: Path) -> None:
    from simudice_bench.data.drawn.pins import write_pin
    from simudice_bench.data.loading import load_dataset

    for dataset_id in ids:
        write_pin(load_dataset(dataset_id), root)
        print(f"{dataset_id}: pinned in {root}.", flush=True)
