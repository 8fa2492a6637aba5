"""The commands that work on stored trials."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from simudice_bench.cli.run import Agents, Datasets, Jobs, Names, Out, Suite, named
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
            stored = Folder(out).read_all(kind.columns)
            if name is None and not stored and out.exists():
                continue  # without a name, it is about the folder's own trials
            if stored or out.exists() or out == Path("results"):
                results = kind(stored or published_trials(kind.columns))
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


def recompute(
    out: Out = Path("results"),
    agents: Agents = None,
    names: Names = None,
    sample: Annotated[
        int | None, typer.Option(help="Trials to refit for each agent.", show_default="all")
    ] = None,
    seed: Annotated[int, typer.Option(help="Chooses the sample.")] = 0,
    jobs: Jobs = None,
) -> None:
    """Check stored trials by fitting and scoring them again.

    Without --agent, this checks the installed agents that need no extra. Code that a results folder
    names is run only if you give it with --agent.
    """
    from simudice_bench.harness import recompute as checking
    from simudice_bench.harness.methods import make_methods
    from simudice_bench.report.results import load_results
    from simudice_bench.tracks.agents import AGENTS

    stored = {each.name: each for each in load_results(out).methods}
    if agents:
        methods = make_methods(named(agents, names), AGENTS)
    else:
        found = {name: checking.installed_method(each, AGENTS) for name, each in stored.items()}
        for name in [name for name, method in found.items() if method is None]:
            print(f"{name}: not checked. Give it with --agent to run its code.")
        if not (methods := list(filter(None, found.values()))):
            raise BenchError("Nothing was checked. Give an agent's code with --agent.")
    for method in methods:
        check_choice("agent", method.name, stored)
    work = {method: stored[method.name] for method in methods}
    results = checking.recompute(AGENTS, work, sample, seed, jobs)
    for name, result in results.items():
        outcome = f"{len(result.differences)} differ" if result.differences else "all match"
        print(f"{name}: {result.trials} trials recomputed, {outcome}.")
        for difference in result.differences[:5]:
            print(f"  {difference}")
    raise typer.Exit(int(any(result.differences for result in results.values())))
