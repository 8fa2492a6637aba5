"""Plots and tables of the agents, datasets, sizes and metric that a user chooses."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from simudice_bench.errors import BenchError, check_choice, check_number, one_or_many
from simudice_bench.report import ranking_plots, ranking_tables
from simudice_bench.report.presentation import Presentation, styles_of
from simudice_bench.report.ranking import Ranking
from simudice_bench.report.shown import PRESENTATIONS, leading_first
from simudice_bench.report.tables import markdown_text
from simudice_bench.results.boards import Board, suite_of
from simudice_bench.results.results import Names, TrackResults
from simudice_bench.results.trials import Scope

if TYPE_CHECKING:
    from simudice_bench.report.canvas import Figure

_PLOTS = {
    "curves": ranking_plots.curves,
    "standings": ranking_plots.standings,
    "profile": ranking_plots.profile,
}
_TABLES = {
    "standings": ranking_tables.standings_table,
    "datasets": ranking_tables.datasets_table,
    "sizes": ranking_tables.sizes_table,
}


class Choice(NamedTuple):
    methods: Names = None
    suite: Names = None
    datasets: Names = None
    episodes: int | Iterable[int] | None = None
    metric: str | None = None
    reference: str | None = None


def plot(
    results: TrackResults, kind: str, choice: Choice, by_dataset: bool, width: float | None
) -> "Figure":
    check_choice("kind of plot", kind, _PLOTS)
    width = None if width is None else check_number("width, in inches,", width, 2, 30)
    shown = PRESENTATIONS[results.schema]
    rankings = _rankings(results, shown, choice)
    if choice.methods is None and kind != "standings":
        rankings = [each.featured(shown.own_names(results)) for each in rankings]
    if by_dataset:
        rankings = [part for each in rankings for part in each.by_dataset.values() if part.ranked]
    styles = styles_of([method for each in rankings for method in each.board.methods], results)
    return _PLOTS[kind](rankings, styles, width)


def table(results: TrackResults, kind: str, choice: Choice, form: str) -> str:
    check_choice("kind of table", kind, _TABLES)
    check_choice("format", form, ("markdown", "latex", "csv"))
    rankings = _rankings(results, PRESENTATIONS[results.schema], choice)
    if kind == "sizes" and not all(each.by_size for each in rankings):
        raise BenchError("These datasets share no size. Choose some that do.")
    if form == "csv":
        records = [record for each in rankings for record in _records(each, kind)]
        return ranking_tables.records_csv(records)
    if kind == "standings" and len(rankings) > 1:
        tables = [(ranking_tables.suites_table(rankings), " ".join(r.caption for r in rankings))]
    else:
        tables = [(_TABLES[kind](each), each.caption) for each in rankings]
    label = rankings[0].metric.label
    if form == "latex":
        return "\\bigskip\n".join(each.latex(f"{label}. {caption}") for each, caption in tables)
    return "\n".join(
        f"{each.markdown()}\n{markdown_text(f'{label}. {caption}')}\n" for each, caption in tables
    )


def _records(ranking: Ranking, kind: str) -> list[dict]:
    if kind == "standings":
        records = ranking_tables.standings_records(ranking)
    elif kind == "sizes":
        records = ranking_tables.part_records(ranking, "episodes", ranking.by_size)
    else:
        records = ranking_tables.part_records(ranking, "dataset", ranking.by_dataset)
    return [{"suite": ranking.board.suites[0]} | record for record in records]


def _rankings(results: TrackResults, shown: Presentation, choice: Choice) -> list[Ranking]:
    """One for each suite that has a value of the metric."""
    metric = shown.metric(choice.metric)
    reference = None if choice.reference is None else results.find(choice.reference).name
    rankings = []
    for board in leading_first(_boards(results, choice, reference)):
        named = next((each for each in board.methods if each.name == reference), None)
        if reference is not None and named is None:
            raise BenchError(f"{reference} has no trials on all of these. {board.coverage}")
        rankings.append(Ranking.of(board, metric, named or shown.rival_among(board.methods)))
    if not (rankings := [each for each in rankings if each.ranked]):
        raise BenchError(f"These trials have no {metric.name}. Choose another metric.")
    return rankings


def _boards(results: TrackResults, choice: Choice, reference: str | None) -> list[Board]:
    """Each suite's, on the datasets and sizes that the chosen methods share."""
    if choice.methods is None:
        names, methods = None, results.methods
    else:
        given = [results.find(name).name for name in one_or_many(choice.methods)]
        if not given:
            raise BenchError(f"No {results.schema.method} was chosen. Name one, or give None.")
        names = dict.fromkeys([*given, *filter(None, [reference])])
        methods = [each for each in results.candidates if each.name in names]
    wanted = results.wanted(methods, choice.suite, choice.datasets)
    if choice.episodes is not None:
        sizes = list(one_or_many(choice.episodes))
        for size in sizes:
            check_choice("number of episodes", size, sorted({n for _, n in wanted}))
        wanted = frozenset(place for place in wanted if place[1] in sizes)
    ran = frozenset().union(*(each.scope for each in results.methods)) & wanted
    boards, asked = [], choice.suite is not None or choice.datasets is not None
    # Unless others are asked for, it is about the run's datasets, not all that are published.
    for suite, part in _by_suite(wanted if asked else ran or wanted).items():
        if names is None:
            scopes = [scope for each in methods if (scope := each.scope & part)]
        else:
            versions = ([each.scope & part for each in methods if each.name == n] for n in names)
            scopes = [max(each, key=len) for each in versions]
        if shared := frozenset.intersection(*scopes):
            board = Board.over(shared, results.candidates, results.measure)
            chosen = [each for each in board.methods if names is None or each.name in names]
            boards.append(replace(board, methods=chosen))
        elif asked or all(scopes):
            raise BenchError(
                f"{', '.join(names or (each.name for each in methods))} have no trials on the "
                f"same datasets and sizes of {suite}. Choose others, or run them on the same ones."
            )
    absent = set(one_or_many(choice.suite or ())) - {b.suites[0].partition("+")[0] for b in boards}
    if absent - {board.suites[0] for board in boards} or not boards:
        where = f" on {min(absent)}" if absent else ""
        raise BenchError(f"They share no trials{where}. Choose others, or run them first.")
    return boards


def _by_suite(scope: Scope) -> dict[str, Scope]:
    suites = {setting: suite_of(setting) for setting, _ in scope}
    names = sorted(set(suites.values()))
    return {name: frozenset(each for each in scope if suites[each[0]] == name) for name in names}
