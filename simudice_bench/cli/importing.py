"""`simudice-bench datasets import`, and the options for a log file, which `fit` takes too."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from simudice_bench.cli.dataset_options import Overwrite, report_written
from simudice_bench.data.importing.columns import USUAL_NAMES
from simudice_bench.progress import spinner

if TYPE_CHECKING:
    from simudice_bench.data.dataset import Dataset
    from simudice_bench.data.importing.log import Log


def _column(text: str) -> Any:
    return typer.Option(metavar="COLUMN", help=text, show_default=False)


State = Annotated[list[str] | None, _column("The state. Repeat if it spans several columns.")]
Action = Annotated[list[str] | None, _column("The action that was taken. May repeat.")]
Reward = Annotated[str | None, _column("The reward for the step; more is better.")]
NextState = Annotated[list[str] | None, _column("By default, the state of the next row.")]
Episode = Annotated[list[str] | None, _column("Whose row it is: a customer, patient or run.")]
Step = Annotated[str | None, _column("A number or date that orders an episode's rows.")]
Terminated = Annotated[str | None, _column("Whether the episode ended for good with this step.")]
Truncated = Annotated[str | None, _column("Whether the record was cut off after this step.")]
Propensity = Annotated[str | None, _column("The probability with which the action was chosen.")]
LastRowTerminates = Annotated[
    bool,
    typer.Option(
        "--last-row-terminates", help="Every episode ends for good, unless marked as truncated."
    ),
]
Horizon = Annotated[
    int | None,
    typer.Option(help="The steps that a return adds up.", show_default="from the episodes"),
]
Encoding = Annotated[str, typer.Option(help="Of a text file.")]


def import_log(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A .csv, .tsv, .parquet, .xlsx or .npz file.")],
    dataset_id: Annotated[str, typer.Argument(metavar="ID", help="For example me/visits-v0.")],
    state: State = None,
    action: Action = None,
    reward: Reward = None,
    next_state: NextState = None,
    episode: Episode = None,
    step: Step = None,
    terminated: Terminated = None,
    truncated: Truncated = None,
    propensity: Propensity = None,
    last_row_terminates: LastRowTerminates = False,
    horizon: Horizon = None,
    encoding: Encoding = "utf-8",
    overwrite: Overwrite = False,
) -> None:
    """Store a log file of your own as a Minari dataset.

    The file has a row for each step. Columns with usual names, such as state, action, reward and
    next_state, or s, a, r and sp, need no option.
    """
    from simudice_bench.data.minari.store import dataset_folder
    from simudice_bench.data.saving import check_free

    check_free(dataset_id, overwrite)
    data, _ = open_log(file, context.params)
    with spinner(f"Writing {data.n_episodes:,} episodes"):
        data.save(dataset_id, overwrite=overwrite)
    report_written(data, dataset_folder(dataset_id))


def open_log(file: Path, options: dict[str, Any]) -> tuple["Dataset", "Log"]:
    """Read a file with a command's options, and print how it was understood."""
    with spinner(f"Reading {file}"):
        from simudice_bench.data.dataset import Dataset
        from simudice_bench.data.importing.files import read_log

        settings = (options[name] for name in ("horizon", "last_row_terminates", "encoding"))
        log = read_log(file, named_columns(options), *settings)
        data = Dataset(**log.fields)
    print_summary(str(file), data)
    roles = (
        f"{role.replace('_', ' ')} = {' + '.join(map(str, names))}"
        for role, names in log.columns.items()
    )
    print(f"Columns: {', '.join(roles)}.")
    for note in log.notes:
        print(f"Note: {note}")
    return data, log


def named_columns(options: dict[str, Any]) -> dict[str, Any]:
    return {role: options[role] for role in USUAL_NAMES if options[role] not in (None, (), [])}


def print_summary(name: str, data: "Dataset") -> None:
    ended = int(data.terminated.sum())
    print(
        f"Read {name}: {data.n_episodes:,} episodes, {len(data):,} steps, {data.n_states:,} "
        f"states, {data.n_actions:,} actions.\n"
        f"{ended:,} episodes terminate and {data.n_episodes - ended:,} are cut off. "
        f"A return adds up the rewards of at most {data.horizon:,} steps."
    )
