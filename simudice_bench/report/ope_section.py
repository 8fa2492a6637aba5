"""The off-policy evaluation track's part of the pages."""

from markupsafe import Markup

from simudice_bench.report.tables import ope_table
from simudice_bench.report.templating import render
from simudice_bench.spreadsheet import csv_text
from simudice_bench.tracks.estimator_results import OpeResults


def ope_section(results: OpeResults) -> tuple[Markup, str, dict[str, str]]:
    """The HTML, the Markdown, and the files that they link to."""
    views, files = [], {}
    for place, board in enumerate(results.boards()):
        standings, stem = results.standings_of(board), f"ope-{place + 1}" if place else "ope"
        table, rows = ope_table(standings), standings.rows
        views.append({"coverage": board.coverage, "table": table})
        files[f"tables/standings-{stem}.csv"] = csv_text(
            list(rows[0]), (list(r.values()) for r in rows)
        )
        files[f"tables/standings-{stem}.tex"] = table.latex(board.coverage)
    return Markup(render("ope.html", views=views)), render("ope.md", views=views), files
