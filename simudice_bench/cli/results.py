"""The commands that work on stored trials."""

from pathlib import Path
from typing import Annotated

import typer

from simudice_bench.cli.run import Agents, Datasets, Jobs, Names, Out, Suite, named
from simudice_bench.cli.terminal import print_table
from simudice_bench.errors import BenchError, check_choice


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
    """Say whether agent A beats agent B, where, and how surely.

    Either may be a published agent that was not run here.
    """
    from simudice_bench.report.tables import comparison_table
    from simudice_bench.results.results import Results, load_results, published_agents
    from simudice_bench.results.text import csv_text

    check_choice("format", form, ("text", "csv", "latex"))
    only_published = out == Path("results") and not out.exists()
    results = Results(published_agents()) if only_published else load_results(out)
    comparison = results.compare(first, second, suite, datasets)
    first, second = comparison.first.name, comparison.second.name
    if form == "csv":
        rows = comparison.dataset_rows
        print(csv_text(list(rows[0]), (list(row.values()) for row in rows)), end="")
    elif form == "latex":
        print(comparison_table(comparison).latex(repr(comparison)), end="")
    else:
        print(f"{comparison.verdict}\n{comparison.board.coverage}")
        print(f"Probability of improvement on raw return: {comparison.probability:.2f}")
        print(f"\n{first} minus {second}:\n")
        table = comparison_table(comparison)
        print_table(table.only(table.header[:-1]))  # so that it fits 80 columns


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
    from simudice_bench.harness.entrants import make_entrants
    from simudice_bench.results.results import load_results

    stored = {agent.name: agent for agent in load_results(out).agents}
    if agents:
        entrants = make_entrants(named(agents, names))
        for entrant in entrants:
            check_choice("agent", entrant.name, stored)
        work = [(stored[entrant.name], entrant.spec) for entrant in entrants]
    else:
        work = [(agent, checking.registered_spec(agent)) for agent in stored.values()]
    differing = False
    for agent, spec in work:
        if spec is None:
            print(f"{agent.name}: not checked. Give it with --agent to run its code.")
            continue
        result = checking.recompute(agent, spec, sample, seed, jobs)
        differing |= bool(result.differences)
        outcome = f"{len(result.differences)} differ" if result.differences else "all match"
        print(f"{agent.name}: {result.trials} trials recomputed, {outcome}.")
        for difference in result.differences[:5]:
            print(f"  {difference}")
    if not any(spec for _, spec in work):
        raise BenchError("Nothing was checked. Give an agent's code with --agent.")
    raise typer.Exit(int(differing))
