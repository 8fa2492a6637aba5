"""The tables of a ranking: for reading, and as records for a CSV file."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from simudice_bench.report.presentation import Metric
from simudice_bench.report.ranking import Ranking
from simudice_bench.report.tables import MISSING, Cell, Table, interval, number, short_id
from simudice_bench.results.comparison import Comparison
from simudice_bench.results.trials import MethodTrials
from simudice_bench.spreadsheet import csv_text

EXTRA_DIGITS = 3  # at most, to make a small difference readable; a smaller one is a tie
_BLANK = Cell("", math.nan)


def standings_columns(ranking: Ranking) -> dict[str, list[Cell]]:
    metric, methods = ranking.metric, ranking.methods
    estimates = [ranking.estimates[each] for each in methods]
    columns = {
        "Rank": [_rank(ranking.rows.get(each), metric) for each in methods],
        _noun(ranking).title(): [Cell(each.name) for each in methods],
        metric.label: [number(each.mean, metric.style) for each in estimates],
        "95% interval": [interval(each.low, each.high, metric.style) for each in estimates],
    }
    if ranking.reference is not None and len(methods) > 1:
        sizes, ranges = zip(*(_lead(ranking.lead(each), metric) for each in methods), strict=True)
        columns |= {f"Minus {ranking.reference.name}": list(sizes), "Its interval": list(ranges)}
    if metric.companion:
        columns |= further_column(ranking, metric.companion)
    return {
        title: cells
        for title, cells in columns.items()
        if not (metric.summary and title.endswith(" interval"))
    }


def further_column(ranking: Ranking, metric: Metric) -> dict[str, list[Cell]]:
    """Another metric's figures, in this ranking's order; nothing if no method has one."""
    estimates = Ranking.of(ranking.board, metric, None).estimates
    means = [estimates[each].mean for each in ranking.methods]
    known = not all(map(math.isnan, means))
    return {metric.label: [number(mean, metric.style) for mean in means]} if known else {}


def standings_table(ranking: Ranking) -> Table:
    return Table.of(standings_columns(ranking), keys=2)


def suites_table(rankings: Sequence[Ranking]) -> Table:
    """Each suite's figure, with its interval in brackets."""

    def cell(ranking: Ranking, name: str) -> Cell:
        for method, (mean, low, high) in ranking.estimates.items():
            if method.name == name:
                value, ends = (number(mean, style), interval(low, high, style))
                return value if math.isnan(low) else Cell(f"{value.text} ({ends.text})", mean)
        return Cell(MISSING, math.nan)

    style = rankings[0].metric.style
    names = dict.fromkeys(each.name for ranking in rankings for each in ranking.methods)
    header = [_noun(rankings[0]).title(), *(each.board.suites[0] for each in rankings)]
    return Table(header, [[Cell(n), *(cell(each, n) for each in rankings)] for n in names])


def sizes_table(ranking: Ranking) -> Table:
    parts = ranking.by_size
    return _across(ranking, [f"{size:,}" for size in parts], list(parts.values()))


def datasets_table(ranking: Ranking) -> Table:
    """The longer side runs down the page."""
    parts = ranking.by_dataset
    table = _across(ranking, [short_id(each.id) for each in parts], list(parts.values()))
    if len(parts) <= len(ranking.methods):
        return table
    names, *columns = zip(*table.rows, strict=True)
    rows = [[Cell(label), *cells] for label, cells in zip(table.header[1:], columns, strict=True)]
    return Table(["Dataset", *(cell.text for cell in names)], rows)


def standings_records(ranking: Ranking) -> list[dict[str, Any]]:
    records = []
    for method, row in ranking.rows.items():
        if ranking.reference is not None:
            lead = ranking.lead(method)
            ends = (lead.difference, lead.low, lead.high) if lead else (math.nan,) * 3
            names = "difference", "difference_low", "difference_high"
            row = row | {"reference": ranking.reference.name} | dict(zip(names, ends, strict=True))
        records.append(row)
    return records


def part_records(ranking: Ranking, key: str, parts: Mapping[Any, Ranking]) -> list[dict[str, Any]]:
    """A record for each method and part. A part is a size, or a dataset's setting."""
    figures = ranking.metric.name, "low", "high"
    return [
        {key: getattr(label, "id", label), _noun(ranking): method.name}
        | dict(zip(figures, map(float, part.estimates[method]), strict=True))
        for method in ranking.methods
        for label, part in parts.items()
    ]


def records_csv(records: Sequence[dict[str, Any]]) -> str:
    header = list(dict.fromkeys(key for record in records for key in record))
    return csv_text(header, ([record.get(key, "") for key in header] for record in records))


def _across(ranking: Ranking, labels: list[str], parts: list[Ranking]) -> Table:
    def row(method: MethodTrials) -> list[Cell]:
        means = (part.estimates[method].mean for part in parts)
        return [Cell(method.name), *(number(mean, ranking.metric.style) for mean in means)]

    return Table([_noun(ranking).title(), *labels], list(map(row, ranking.methods)))


def _noun(ranking: Ranking) -> str:
    return ranking.board.methods[0].schema.method


def _rank(row: dict[str, Any] | None, metric: Metric) -> Cell:
    if row is None:
        return Cell(MISSING)
    is_open = row["rank_low"] < row["rank_high"] and not metric.summary
    return Cell(f"{row['rank']}" + f" ({row['rank_low']}-{row['rank_high']})" * is_open)


def _lead(lead: Comparison | None, metric: Metric) -> tuple[Cell, Cell]:
    """A difference and its interval, with the digits that it takes to read them."""
    if lead is None:
        return _BLANK, _BLANK
    figures = lead.difference, lead.low, lead.high
    sizes = [abs(each) * (100 if metric.percent else 1) for each in figures if not math.isnan(each)]
    most, digits = metric.digits + EXTRA_DIGITS, metric.digits
    if sizes and max(sizes) < 10**-most:
        return Cell("tie", 0), _BLANK
    if sizes:
        deciding = min(sizes) if lead.sign else max(sizes)
        digits = min(most, max(digits, -math.floor(math.log10(deciding))))
    style = f"+.{digits}{metric.style[-1]}"
    return number(lead.difference, style), interval(lead.low, lead.high, style)
