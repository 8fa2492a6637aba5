"""Define the `simudice-bench datasets` commands."""

import sys
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

import simudice_bench as sb
from simudice_bench.cli.generate import generate
from simudice_bench.cli.options import (
    EnvArguments,
    Ids,
    Overwrite,
    ScoringEnv,
    Suite,
    chosen_ids,
    open_env_if_named,
)
from simudice_bench.cli.terminal import print_table, report_written
from simudice_bench.data.minari import store
from simudice_bench.data.suites import STANDARD_IDS, SUITES, describe_dataset, is_drawn, suite_of
from simudice_bench.errors import BenchError, check_choice
from simudice_bench.progress import spinner

Id = Annotated[str, typer.Argument(metavar="ID", help="For example simudice/taxi/eps40-v0.")]
Episodes = Annotated[int | None, typer.Option(help="Only this many, as the harness draws them.")]
Seed = Annotated[
    int | None, typer.Option(help="Makes a drawn dataset, and picks --episodes.", show_default="0")
]

app = typer.Typer(help="List, inspect, generate, verify and export datasets.", no_args_is_help=True)


@app.command("list")
def list_datasets(suite: Suite = None) -> None:
    """Show the datasets of every suite, and all others in the Minari store."""
    from simudice_bench.report.tables import Numeric, TextTable

    ids = chosen_ids(None, suite) or dict.fromkeys([*chain(*SUITES.values()), *store.stored_ids()])
    rows = [[each, suite_of(each) or "", *map(Numeric, _counts(each))] for each in ids]
    print_table(TextTable(["Dataset", "Suite", "Episodes", "Steps"], rows))
    print(f"\nThe Minari store is {store.store_root()}.")


@app.command()
def show(
    dataset_id: Id,
    seed: Annotated[int | None, typer.Option(help="Of a drawn dataset.", show_default="0")] = None,
    env: ScoringEnv = None,
    env_arguments: EnvArguments = None,
) -> None:
    """Print a dataset's card: size, coverage, returns, recipe and checksum."""
    from simudice_bench.data.cards import card_rows, summarise, summarise_returns
    from simudice_bench.data.sources import open_source
    from simudice_bench.report.tables import TextTable

    real = open_env_if_named(env, env_arguments)
    with spinner(f"Reading {dataset_id}"):
        data = sb.load_dataset(dataset_id, seed or 0)
        if seed is not None and not is_drawn(dataset_id):
            raise BenchError(f"{dataset_id} is the same for every seed. Drop --seed.")
        summary = summarise(data)
        try:
            summary |= summarise_returns(open_source(dataset_id, real).draw(seed or 0))
        except BenchError as error:
            if env is not None:
                raise
            print(f"Warning: {error}", file=sys.stderr)
    print_table(TextTable(["Dataset", dataset_id], card_rows(data, summary)))
    if description := describe_dataset(dataset_id):
        print(f"\n{description}")


app.command()(generate)


@app.command()
def save(
    dataset_id: Id,
    new_id: Annotated[str, typer.Argument(metavar="NEW_ID", help="For example me/garnet3-v0.")],
    episodes: Episodes = None,
    seed: Seed = None,
    overwrite: Overwrite = False,
) -> None:
    """Put one seed's draw, or a sample of any dataset, in the Minari store."""
    from simudice_bench.data.saving import check_id_is_free

    check_id_is_free(new_id, overwrite)
    with spinner(f"Writing {new_id}"):
        data = _load(dataset_id, episodes, seed).save(new_id, overwrite=overwrite)
    report_written(data, store.dataset_folder(new_id))


@app.command()
def verify(ids: Ids = None, suite: Suite = None) -> None:
    """Check datasets against their checksums, and standard ones against their recipes.

    By default: every standard dataset, and every one that you generated. Damage gives status 1.
    For a drawn dataset, seed 0 must give the task and the episodes that the leaderboard saw.
    """
    from simudice_bench.data.loading import check_known
    from simudice_bench.data.verification import verify_dataset

    chosen = chosen_ids(ids, suite)
    if not chosen:
        metadata = {each: store.stored_metadata(each) for each in store.stored_ids()}
        # One without readable metadata may be ours, and is damaged whoever wrote it.
        ours = [each for each, held in metadata.items() if store.METADATA_KEY in held or not held]
        chosen = list(dict.fromkeys([*STANDARD_IDS, *ours]))
    for dataset_id in chosen:
        check_known(dataset_id)
    failed = False
    for dataset_id in chosen:
        try:
            with spinner(f"Checking {dataset_id}"):
                found = verify_dataset(dataset_id)
            print(f"ok      {dataset_id} {found}", flush=True)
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
    state_numbers: Annotated[
        bool, typer.Option("--state-numbers", help="Numbers, even where states have features.")
    ] = False,
    episodes: Episodes = None,
    seed: Seed = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a dataset to a file for another library."""
    suffix = file.suffix.lower()
    check_choice("file type", suffix, (".npz", ".csv"))
    if one_hot and suffix == ".csv":
        raise BenchError("A CSV file holds state numbers. Drop --one-hot, or export to .npz.")
    with spinner(f"Writing {file}"):
        data = _load(dataset_id, episodes, seed)
        if suffix == ".csv":
            data.to_csv(file, overwrite=overwrite)
        else:
            data.to_npz(file, one_hot=one_hot, features=not state_numbers, overwrite=overwrite)
    report_written(data, file)


def _load(dataset_id: str, episodes: int | None, seed: int | None) -> "sb.Dataset":
    """Load what a trial with this size and seed is given."""
    data = sb.load_dataset(dataset_id, seed or 0)
    if episodes is not None:
        return data.sample(episodes, seed or 0)
    if seed is not None and not is_drawn(dataset_id):
        raise BenchError(
            f"{dataset_id} is the same for every seed, so --seed only chooses among its episodes. "
            "Add --episodes N, or drop it."
        )
    return data


def _counts(dataset_id: str) -> list[str]:
    """Count episodes and steps, without loading the dataset."""
    from simudice_bench.data.drawn_suites import pins
    from simudice_bench.data.standard import frozen_record

    if is_drawn(dataset_id):
        pin = pins().get(dataset_id)
        return [f"{pin['n_episodes']:,}" if pin else "?", "by seed"]
    if dataset_id in STANDARD_IDS:
        counts = map(frozen_record(dataset_id)["summary"].get, ("episodes", "steps"))
    else:
        counts = map(store.stored_metadata(dataset_id).get, ("total_episodes", "total_steps"))
    return [f"{count:,}" if isinstance(count, int) else "?" for count in counts]
