"""A board's part of a results folder: its section of README.md, its plot and its tables."""

from simudice_bench.report import ranking_plots, ranking_tables
from simudice_bench.report.drawing import svg
from simudice_bench.report.page_data import NOT_STATED, board_label
from simudice_bench.report.presentation import Presentation, styles_of
from simudice_bench.report.ranking import Ranking
from simudice_bench.report.ranking_tables import part_records, records_csv
from simudice_bench.report.tables import Cell, Table, markdown_text, number
from simudice_bench.results.results import TrackResults

PLOT_WIDTH = 5.0  # inches, for a screen
OPENING = (
    "# simudice-bench leaderboard\n\n[index.html](index.html) shows any dataset, size or metric, "
    "compares with any agent, and describes each one.\n"
)


def board_files(
    ranking: Ranking, stem: str, results: TrackResults, shown: Presentation
) -> dict[str, str]:
    caption = f"{ranking.metric.label}. {ranking.caption}"
    by_dataset = part_records(ranking, "dataset", ranking.by_dataset)
    if "expected_return" in results.schema.metrics:
        blocks = (block for each in ranking.methods for block in ranking.board.blocks(each))
        for record, block in zip(by_dataset, blocks, strict=True):
            record["expected_return"] = float(block.metric("expected_return").mean())
    files = {
        f"tables/standings-{stem}.csv": records_csv(ranking_tables.standings_records(ranking)),
        f"tables/standings-{stem}.tex": ranking_tables.standings_table(ranking).latex(caption),
        f"tables/datasets-{stem}.csv": records_csv(by_dataset),
        f"tables/datasets-{stem}.tex": ranking_tables.datasets_table(ranking).latex(caption),
    }
    drawn = ranking.featured(shown.own_names(results))
    panels = [drawn] if drawn.by_size else list(drawn.by_dataset.values())
    figure = ranking_plots.curves(panels, styles_of(drawn.methods, results), PLOT_WIDTH)
    return files | {f"plots/curves-{stem}.svg": svg(figure)}


def verdicts(ranking: Ranking, own: set[str]) -> list[str]:
    leads = (ranking.lead(each) for each in ranking.methods if each.name in own)
    return [lead.verdict for lead in leads if lead]


def board_section(ranking: Ranking, stem: str, own: set[str], shown: Presentation) -> str:
    title = board_label(ranking.board) + f": {shown.noun}s" * bool(shown.prefix)
    paragraphs = [
        f"## {markdown_text(title)}",
        *map(markdown_text, [ranking.caption, *verdicts(ranking, own)]),
        _overview(ranking, shown).markdown().rstrip(),
        f"![{ranking.metric.label} by dataset size](plots/curves-{stem}.svg)",
        f"The standings as [CSV](tables/standings-{stem}.csv) and "
        f"[LaTeX](tables/standings-{stem}.tex); each dataset as [CSV](tables/datasets-{stem}.csv) "
        f"and [LaTeX](tables/datasets-{stem}.tex).",
    ]
    return "\n\n".join(paragraphs) + "\n"


def glossary_section(shown: Presentation) -> str:
    metrics = [shown.metrics[0], *map(shown.metric, shown.overview)]
    terms = {each.label: each.meaning for each in metrics} | shown.terms
    lines = [f"- **{term}.** {meaning}\n" for term, meaning in terms.items()]
    return f"## How to read the {shown.noun}s' tables\n\n{''.join(lines)}"


def _overview(ranking: Ranking, shown: Presentation) -> Table:
    columns, methods = ranking_tables.standings_columns(ranking), ranking.methods
    rows = [ranking.rows[each] for each in methods]
    for metric in map(shown.metric, shown.overview):
        columns |= ranking_tables.further_column(ranking, metric)
    columns["Seeds"] = [number(row["seeds"], ".0f") for row in rows]
    if any(row["failed"] for row in rows):
        columns["Failed"] = [number(row["failed"], ".0f") for row in rows]
    if shown.tuned:
        columns["Tuned on"] = [Cell(each.identity.get("tuning") or NOT_STATED) for each in methods]
    notes = [[*shown.badges(each), *["published"] * each.published] for each in methods]
    if any(notes):
        columns["Notes"] = [Cell(", ".join(each)) for each in notes]
    return Table.of(columns)
