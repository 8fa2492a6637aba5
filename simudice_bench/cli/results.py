"""The commands that work on stored trials."""

import sys
from pathlib import Path
from statistics import mode
from typing import TYPE_CHECKING, Annotated

import typer

from simudice_bench.cli.options import Datasets, Out, Suite
from simudice_bench.cli.terminal import print_table
from simudice_bench.errors import BenchError, check_choice

if TYPE_CHECKING:
    from simudice_bench.results.results import TrackResults


def compare(
    first: Annotated[str, typer.Argument(metavar="A")],
    second: Annotated[str, typer.Argument(metavar="B")],
    out: Out = Path("results"),
    suite: Suite = None,
    datasets: Datasets = None,
    form: Annotated[
        str, typer.Option("--format", help="text, or csv or latex for the table alone.")
    ] = "text",
) -> None:
    """Say whether A beats B, where, and how surely, on each suite.

    They are two agents or two estimators. Either may be a published one that was not run here.
    """
    from simudice_bench.report.tables import comparison_table
    from simudice_bench.spreadsheet import csv_text

    check_choice("format", form, ("text", "csv", "latex"))
    comparisons = results_with(first, out).compare_by_suite(first, second, suite, datasets)
    if form == "csv":
        rows = [row for comparison in comparisons for row in comparison.dataset_rows]
        print(csv_text(list(rows[0]), (list(row.values()) for row in rows)), end="")
    elif form == "latex":
        print("\n".join(comparison_table(each).latex(repr(each)) for each in comparisons), end="")
    for place, comparison in enumerate(comparisons if form == "text" else ()):
        print("\n" * bool(place) + f"{comparison.verdict}\n{comparison.coverage}")
        print(f"Probability of improvement: {comparison.probability:.2f}")
        print(f"\n{comparison.first.name} minus {comparison.second.name}:\n")
        table = comparison_table(comparison)
        print_table(table.only(table.header[:5]))  # so that it fits 80 columns


def results_with(name: str | None, out: Path) -> "TrackResults":
    """Of the first track that knows the name: in the folder, or else among the published."""
    from simudice_bench.report.results import OpeResults, Results
    from simudice_bench.results.folder import Folder
    from simudice_bench.results.results import published_trials

    errors = []
    for kind in (Results, OpeResults):
        try:
            stored = Folder(out).read_all(kind.schema)
            if name is None and not stored and out.exists():
                continue  # without a name, it is about the folder's own trials
            if stored or out.exists() or out == Path("results"):
                results = kind(stored or published_trials(kind.schema))
                if name is not None:
                    results.find(name)
                return results
        except BenchError as error:
            errors.append(error)
    if errors:
        raise errors[0]
    return Results.load(out)


def report(out: Out = Path("results")) -> None:
    """Write the pages, plots and tables again from the stored trials."""
    from simudice_bench.report.pages import write_pages
    from simudice_bench.results.folder import MARKER, Folder

    folder = Folder(out)
    folder.check_ours()
    if not (folder.path / MARKER).exists():
        raise BenchError(f"{out} holds no results. Make them with `simudice-bench run`.")
    folder.claim()
    write_pages(folder, reuse=False)
    print(f"Leaderboard: {out / 'index.html'} and {out / 'README.md'}")


def conclude(results: "TrackResults", out: Path) -> None:
    """Print each board with the verdicts on the user's methods, and exit."""
    from simudice_bench.report.shown import PRESENTATIONS
    from simudice_bench.report.tables import ope_table, standings_table

    table = standings_table if results.schema.method == "agent" else ope_table
    shown = PRESENTATIONS[results.schema]
    own = shown.own_names(results)
    for board in results.boards():
        print("\n".join([board.coverage, *board.caveats, ""]))
        print_table(table(results.standings_of(board)))
        if published := [each.name for each in board.methods if each.published]:
            print(f"\nFrom the published trials: {', '.join(published)}.")
        rival = shown.rival_among(board.methods)
        for first in board.methods:
            if rival and first in results.methods and first.name in own:
                print(f"\n{results.comparison_of(board, first, rival).verdict}")
        print()
    print(f"Leaderboard: {out / 'index.html'} and {out / 'README.md'}")
    for name, errors in results.errors.items():
        print(f"{name}: {len(errors)} trials failed, most with: {mode(errors)}", file=sys.stderr)
    raise typer.Exit(1 if results.errors else 0)
