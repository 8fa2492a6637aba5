"""Writing a results folder's pages, plots and tables from its stored trials."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from markupsafe import Markup

from simudice_bench.report import tables
from simudice_bench.report.charts import style
from simudice_bench.report.ope_section import ope_section
from simudice_bench.report.tables import Cell, Table
from simudice_bench.report.templating import render
from simudice_bench.report.views import Group
from simudice_bench.results.file_pairs import file_stem
from simudice_bench.results.folder import Folder
from simudice_bench.results.trials import MethodTrials
from simudice_bench.spreadsheet import csv_text
from simudice_bench.tracks.agent_results import Results
from simudice_bench.tracks.estimator_results import OpeResults

SCORE_SENTENCE = (
    "A score is a learned policy's exact expected return, scaled so that 100 is the optimum and 0 "
    "is the floor (the best of acting at random or always taking one action), and clipped to that "
    "range."
)
GLOSSARY = {
    "Score": "The mean over datasets, dataset sizes and seeds. A failed trial scores 0.",
    "Rank": "1 plus the number of agents that are significantly better, paired on common seeds. "
    "Agents that share a rank are tied. An agent with few seeds is harder to separate from the "
    "others, so its rank can be better than its score suggests.",
    "Intervals": "95% Welch t-intervals on per-seed means, stratified by dataset. They are "
    "conditional on the published episodes: they cover which episodes a seed draws and the agent's "
    "own randomness, not a new collection of data. One seed gives no interval.",
    "IQM": "The interquartile mean: the mean score of the middle half of the trials.",
    "Return, Success": "The mean raw return and the probability of reaching the goal, over the "
    "trials that did not fail.",
    "At floor": "The share of trials that score 0. The clip hides differences among them; raw "
    "returns show them.",
    "Below behaviour": "The share of trials that failed or whose raw return is below that of the "
    "policy that logged the data.",
    "Episodes to 90": "The smallest dataset size at which the mean score reaches 90, if one does.",
}


class Section(NamedTuple):
    """A further track's part of the pages."""

    html: Markup
    markdown: str
    files: dict[str, str]  # plots and tables, by their paths in the folder


def write_pages(folder: Folder) -> None:
    """Redraw everything from the stored trials."""
    with folder.locked():
        results = Results(folder.read_all(Results.columns))
        sections = _further_sections(folder)
        groups = list(_groups(results))
        shown = {a.name: a for group in groups for a in group.views[0].standings.methods}
        values = {
            "groups": groups,
            "sections": sections,
            "score_sentence": SCORE_SENTENCE,
            "glossary": GLOSSARY,
            "provenance": _provenance(list(shown.values())),
        }
        files = {name: render(name, **values) for name in ("index.html", "README.md")}
        for extra in (*map(_group_files, groups), *(section.files for section in sections)):
            files |= extra
        folder.write_derived(files)


def _further_sections(folder: Folder) -> list[Section]:
    """The sections of the other tracks that have results in the folder."""
    ope = OpeResults(folder.read_all(OpeResults.columns))
    return [Section(*ope_section(ope))] if ope.methods else []


def _groups(results: Results) -> Iterator[Group]:
    names = dict.fromkeys(agent.name for agent in results.candidates)
    styles = {name: style(number) for number, name in enumerate(names)}
    counts: Counter[str] = Counter()
    for board in results.boards():
        suite = board.suites[0]
        counts[suite] += 1
        label = suite if counts[suite] == 1 else f"{suite} {counts[suite]}"
        title = f"{label} (partial)" if board.is_partial else label
        yield Group.of(board, title, file_stem(label.replace(" ", "-")), styles)


def _group_files(group: Group) -> dict[str, str]:
    view, stem = group.views[0], group.stem
    by_dataset = ("dataset", "agent", "score", "low", "high", "expected_return")
    return {
        f"plots/curves-{stem}.svg": group.curves(),
        f"tables/standings-{stem}.csv": csv_text(
            list(view.standings.rows[0]), (list(r.values()) for r in view.standings.rows)
        ),
        f"tables/standings-{stem}.tex": view.table.latex(view.coverage),
        f"tables/datasets-{stem}.csv": csv_text(by_dataset, tables.dataset_scores(view.standings)),
        f"tables/datasets-{stem}.tex": tables.datasets_table(view.standings).latex(view.coverage),
    }


def _provenance(agents: list[MethodTrials]) -> Table:
    def listed(values: dict, joint: str) -> Cell:
        return Cell(", ".join(f"{name}{joint}{value}" for name, value in values.items()))

    return Table(
        ["Agent", "Parameters", "Versions"],
        [
            [
                Cell(a.name),
                listed(a.identity["parameters"], "="),
                listed(a.identity["versions"], " "),
            ]
            for a in agents
        ],
    )
