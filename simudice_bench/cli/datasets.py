"""`simudice-bench datasets`"""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from simudice_bench.cli.environment import (
    ENV_HELP,
    EnvArguments,
    Horizon,
    ScoringEnv,
    open_env,
    open_env_if_named,
)
from simudice_bench.cli.run import Suite
from simudice_bench.cli.terminal import print_table
from simudice_bench.data.suites import STANDARD_IDS, SUITES
from simudice_bench.errors import BenchError, check_choice, suggestion

app = typer.Typer(help="List, inspect, generate, verify and export datasets.", no_args_is_help=True)

Id = Annotated[str, typer.Argument(metavar="ID", help="For example simudice/taxi/eps40-v0.")]
Ids = Annotated[list[str] | None, typer.Argument(metavar="[ID]...", show_default=False)]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what is already there.")]


@app.command("list")
def list_datasets(suite: Suite = None) -> None:
    """Show the standard datasets and all others in the Minari store."""
    from simudice_bench.data.minari.store import store_root, stored_ids, stored_metadata
    from simudice_bench.data.standard import frozen_record
    from simudice_bench.report.tables import Cell, Table

    suites = {each: name for name, ids in SUITES.items() for each in ids}
    rows = []
    for dataset_id in _chosen(None, suite) or dict.fromkeys([*STANDARD_IDS, *stored_ids()]):
        if dataset_id in STANDARD_IDS:
            counts = map(frozen_record(dataset_id)["summary"].get, ("episodes", "steps"))
        else:
            counts = map(stored_metadata(dataset_id).get, ("total_episodes", "total_steps"))
        figures = (Cell(f"{count:,}" if isinstance(count, int) else "?", 0) for count in counts)
        rows.append([Cell(dataset_id), Cell(suites.get(dataset_id, "")), *figures])
    print_table(Table(["Dataset", "Suite", "Episodes", "Steps"], rows))
    print(f"\nThe Minari store is {store_root()}.")


@app.command()
def show(
    dataset_id: Id,
    env: ScoringEnv = None,
    env_arguments: EnvArguments = None,
) -> None:
    """Print a dataset's card: size, coverage, returns, recipe and checksum."""
    from simudice_bench.data.cards import card_rows, summarise
    from simudice_bench.data.loading import load_dataset
    from simudice_bench.data.scoring import dataset_task
    from simudice_bench.report.tables import Cell, Table

    real, data = open_env_if_named(env, env_arguments), load_dataset(dataset_id)
    try:
        task = dataset_task(data, real)
    except BenchError as error:
        if env is not None:
            raise
        task = None
        print(f"Warning: {error}", file=sys.stderr)
    rows = card_rows(data, summarise(data, task))
    print_table(Table(["Dataset", dataset_id], [list(map(Cell, row)) for row in rows]))


@app.command()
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
        typer.Option(metavar="FOLDER", help="Write standard datasets' frozen files there instead."),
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
    chosen = _chosen(ids, suite) or list(SUITES["paper"])
    if env is not None and len(chosen) == 1 and freeze is None:
        _generate_own(chosen[0], open_env(env, env_arguments), options, overwrite)
    elif env is not None or options or env_arguments:
        raise BenchError(
            "The standard datasets' recipes are fixed. For one of your own, give a single new id "
            "and --env, without --suite or --freeze: datasets generate me/name-v0 --env taxi"
        )
    else:
        _generate_standard(chosen, freeze, overwrite)


@app.command()
def verify(ids: Ids = None, suite: Suite = None) -> None:
    """Check datasets against their checksums, and standard ones against their recipes.

    By default: every standard dataset, and every one that you generated. Damage gives status 1.
    """
    from simudice_bench.data.loading import check_known
    from simudice_bench.data.minari.store import METADATA_KEY, stored_ids, stored_metadata
    from simudice_bench.data.upkeep import verify_dataset

    chosen = _chosen(ids, suite)
    if not chosen:
        metadata = {each: stored_metadata(each) for each in stored_ids()}
        # One without readable metadata may be ours, and is damaged whoever wrote it.
        ours = [each for each, found in metadata.items() if METADATA_KEY in found or not found]
        chosen = list(dict.fromkeys([*STANDARD_IDS, *ours]))
    for dataset_id in chosen:
        check_known(dataset_id)
    failed = False
    for dataset_id in chosen:
        try:
            print(f"ok      {dataset_id} {verify_dataset(dataset_id)}", flush=True)
        except BenchError as error:
            print(f"FAILED  {error}", flush=True)
            failed = True
    raise typer.Exit(1 if failed else 0)


@app.command()
def export(
    dataset_id: Id,
    file: Annotated[Path, typer.Argument(help="NAME.npz for D4RL's arrays, or NAME.csv.")],
    one_hot: Annotated[
        bool, typer.Option("--one-hot", help="Observations as vectors, as d3rlpy needs.")
    ] = False,
    episodes: Annotated[
        int | None, typer.Option(help="Only this many, as the harness draws them.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="For --episodes.", show_default="0")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a dataset to a file for another library."""
    from simudice_bench.data.loading import load_dataset

    suffix = file.suffix.lower()
    check_choice("file type", suffix, (".npz", ".csv"))
    if one_hot and suffix == ".csv":
        raise BenchError("A CSV file holds state numbers. Drop --one-hot, or export to .npz.")
    if seed is not None and episodes is None:
        raise BenchError("--seed chooses which episodes to export. Add --episodes N, or drop it.")
    data = load_dataset(dataset_id)
    if episodes is not None:
        data = data.sample(episodes, seed or 0)
    if suffix == ".csv":
        data.to_csv(file, overwrite=overwrite)
    else:
        data.to_npz(file, one_hot=one_hot, overwrite=overwrite)
    print(f"Wrote {data.n_episodes:,} episodes, {len(data):,} steps, to {file}.")


def _chosen(ids: list[str] | None, suite: str | None) -> list[str]:
    if suite is None:
        return list(dict.fromkeys(ids or ()))
    check_choice("suite", suite, SUITES)
    if ids:
        raise BenchError("Give dataset ids or --suite, not both.")
    return list(SUITES[suite])


def _generate_own(dataset_id: str, env: Any, options: dict[str, Any], overwrite: bool) -> None:
    from simudice_bench.data.generation import generate_dataset
    from simudice_bench.data.minari.store import dataset_folder
    from simudice_bench.data.policy_file import read_policy

    if "behavior" in options:
        options["behavior"] = read_policy(options["behavior"])
    data = generate_dataset(dataset_id, env, **options, overwrite=overwrite)
    print(
        f"Wrote {data.n_episodes:,} episodes, {len(data):,} steps, to {dataset_folder(dataset_id)}."
    )


def _generate_standard(ids: list[str], root: Path | None, overwrite: bool) -> None:
    from simudice_bench.data import standard, upkeep

    for dataset_id in ids:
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
