"""Define `simudice-bench datasets import`, and the options for a log file, which `fit` shares."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import simudice_bench as sb
from simudice_bench.cli.dataset_options import Overwrite, given_options, report_written
from simudice_bench.data.minari.store import dataset_folder
from simudice_bench.progress import spinner

if TYPE_CHECKING:
    from simudice_bench.data.importing.log import ParsedLog


def _column(kind: Any, text: str) -> Any:
    return Annotated[kind | None, typer.Option(metavar="COLUMN", help=text)]


LOG_OPTIONS = {
    "state": _column(list[str], "The state. Repeat if it spans several columns."),
    "action": _column(list[str], "The action that was taken. May repeat."),
    "reward": _column(str, "The reward for the step; more is better."),
    "next_state": _column(list[str], "By default, the state of the next row."),
    "episode": _column(list[str], "Whose row it is: a customer, patient or run."),
    "step": _column(str, "A number or date that orders an episode's rows."),
    "terminated": _column(str, "Whether the episode ended for good with this step."),
    "truncated": _column(str, "Whether the record was cut off after this step."),
    "propensity": _column(str, "The probability with which the action was chosen."),
    "last_row_terminates": Annotated[
        bool | None,
        typer.Option(
            "--last-row-terminates", help="Every episode ends for good, unless marked as truncated."
        ),
    ],
    "horizon": Annotated[
        int | None,
        typer.Option(help="The steps that a return adds up.", show_default="from the episodes"),
    ],
    "encoding": Annotated[str | None, typer.Option(help="Of a text file.", show_default="utf-8")],
}


def with_log_options(command: Any) -> Callable[..., None]:
    """Make Typer fill a command's `**options` with `LOG_OPTIONS`. One that is not given is None."""
    *parameters, _ = inspect.signature(command).parameters.values()
    for name, annotation in LOG_OPTIONS.items():
        keyword = inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None)
        parameters.append(keyword.replace(annotation=annotation))
    command.__signature__ = inspect.Signature(parameters)
    return command


@with_log_options
def import_log(
    file: Annotated[Path, typer.Argument(help="A .csv, .tsv, .parquet, .xlsx or .npz file.")],
    dataset_id: Annotated[str, typer.Argument(metavar="ID", help="For example me/visits-v0.")],
    overwrite: Overwrite = False,
    **options: Any,
) -> None:
    """Store a log file of your own as a Minari dataset.

    The file has a row for each step. Columns with usual names, such as state, action, reward and
    next_state, or s, a, r and sp, need no option.
    """
    from simudice_bench.data.saving import check_id_is_free

    check_id_is_free(dataset_id, overwrite)
    data, _ = open_log(file, options)
    with spinner(f"Writing {data.n_episodes:,} episodes"):
        data.save(dataset_id, overwrite=overwrite)
    report_written(data, dataset_folder(dataset_id))


def open_log(file: Path, options: dict[str, Any]) -> tuple["sb.Dataset", "ParsedLog"]:
    """Read a file with a command's options, and print what was made of it."""
    with spinner(f"Reading {file}"):
        from simudice_bench.data.importing.files import read_log

        log = read_log(file, **given_options(options))
        data = sb.Dataset(**log.fields)
    print_summary(str(file), data)
    roles = (
        f"{role.replace('_', ' ')} = {' + '.join(map(str, names))}"
        for role, names in log.columns.items()
    )
    print(f"Columns: {', '.join(roles)}.")
    for note in log.notes:
        print(f"Note: {note}")
    return data, log


def print_summary(name: str, data: "sb.Dataset") -> None:
    ended = int(data.terminated.sum())
    print(
        f"Read {name}: {data.n_episodes:,} episodes, {len(data):,} steps, {data.n_states:,} "
        f"states, {data.n_actions:,} actions.\n"
        f"{ended:,} episodes terminate and {data.n_episodes - ended:,} are cut off. "
        f"A return adds up the rewards of at most {data.horizon:,} steps."
    )
