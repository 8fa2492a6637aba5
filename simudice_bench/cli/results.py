"""These commands work on stored trials."""

import sys
from pathlib import Path
from statistics import mode
from typing import TYPE_CHECKING, Annotated

import typer

from simudice_bench.cli.options import Datasets, Out, Suites
from simudice_bench.cli.terminal import print_table
from simudice_bench.errors import BenchError, check_choice

if TYPE_CHECKING:
    from simudice_bench.report.results import Results


def compare(
    first: Annotated[str, typer.Argument(metavar="A")],
    second: Annotated[str, typer.Argument(metavar="B")],
    out: Out = Path("results"),
    suite: Suites = None,
    datasets: Datasets = None,
    form: Annotated[
        str, typer.Option("--format", help="text, or csv or latex for the table alone.")
    ] = "text",
) -> None:
    """Say whether A beats B, where, and how surely, on each suite.

    They are two agents or two estimators. Either may be a published one that was not run here.
    """
    from simudice_bench.report.standings_tables import comparison_columns, records_csv
    from simudice_bench.report.tables import TextTable

    check_choice("format", form, ("text", "csv", "latex"))
    comparisons = results_with(first, out).compare_by_suite(first, second, suite, datasets)
    if form == "csv":
        print(records_csv([row for each in comparisons for row in each.dataset_rows]), end="")
        return
    if form == "latex":
        tables = [TextTable.of(comparison_columns(each)).latex(repr(each)) for each in comparisons]
        print("\n".join(tables), end="")
        return
    for place, comparison in enumerate(comparisons):
        if place:
            print()
        print(f"{comparison.verdict}\n{comparison.coverage}")
        print(f"Probability of improvement: {comparison.probability:.2f}")
        print(f"\n{comparison.first.name} minus {comparison.second.name}:\n")
        columns = list(comparison_columns(comparison).items())
        print_table(TextTable.of(dict(columns[:5])))  # so that it fits 80 columns


def results_with(name: str | None, out: Path) -> "Results":
    """Open the first track that knows the name: in the folder, or else among the published."""
    from simudice_bench.report.pages import SCORECARDS
    from simudice_bench.report.results import Results, load_results
    from simudice_bench.results.catalogue import published_trials
    from simudice_bench.results.folder import Folder

    errors = []
    for schema in SCORECARDS:
        try:
            stored = Folder(out).read_all(schema)
            if name is None and not stored and out.exists():
                continue  # without a name, it is about the folder's own trials
            if stored or out.exists() or out == Path("results"):
                results = Results(stored or published_trials(schema))
                if name is not None:
                    results.find(name)
                return results
        except BenchError as error:
            errors.append(error)
    if errors:
        raise errors[0]
    return load_results(out)


def report(out: Out = Path("results")) -> None:
    """Write the pages, plots and tables again from the stored trials."""
    from simudice_bench.report.pages import write_pages
    from simudice_bench.results.folder import MARKER, Folder

    folder = Folder(out)
    folder.check_ours()
    if not (folder.path / MARKER).exists():
        raise BenchError(f"{out} holds no results. Make them with `simudice-bench run`.")
    folder.claim()
    write_pages(folder)
    print(f"Leaderboard: {out / 'index.html'} and {out / 'README.md'}")


def conclude(results: "Results", out: Path) -> None:
    """Print each leaderboard with the verdicts on the user's methods, and exit."""
    from simudice_bench.report.readme import verdicts
    from simudice_bench.report.standings_tables import terminal_table

    for standings in results.catalogue.leaderboards:
        print("\n".join([standings.scope_sentence, *standings.caveats, ""]))
        print_table(terminal_table(standings))
        if published := [each.name for each in standings.methods if each.published]:
            print(f"\nFrom the published trials: {', '.join(published)}.")
        for verdict in verdicts(standings, results.catalogue):
            print(f"\n{verdict}")
        print()
    print(f"Leaderboard: {out / 'index.html'} and {out / 'README.md'}")
    for name, errors in results.errors.items():
        print(f"{name}: {len(errors)} trials failed, most with: {mode(errors)}", file=sys.stderr)
    raise typer.Exit(1 if results.errors else 0)
