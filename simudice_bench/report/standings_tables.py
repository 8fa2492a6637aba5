"""Make the tables of standings: for reading, and as records for a CSV file."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from simudice_bench.errors import BenchError, check_choice
from simudice_bench.report.tables import (
    MISSING,
    Numeric,
    TextTable,
    interval,
    markdown_text,
    number,
    short_id,
)
from simudice_bench.results.comparison import Comparison
from simudice_bench.results.scorecard import Metric
from simudice_bench.results.standings import Standings
from simudice_bench.results.statistics import MeanInterval
from simudice_bench.results.trials import MethodTrials
from simudice_bench.spreadsheet import csv_text

EXTRA_DIGITS = 3  # at most, to make a small difference readable; a smaller one is a tie
_BLANK = Numeric("")

Record = dict[str, Any]


def table_text(suites: Sequence[Standings], kind: str, form: str) -> str:
    """Write a table for each suite. The standings of several suites share one."""
    kinds = {"standings": standings_table, "datasets": datasets_table, "sizes": _sizes_table}
    check_choice("kind of table", kind, kinds)
    check_choice("format", form, ("markdown", "latex", "csv"))
    if kind == "sizes" and not all(each.by_size for each in suites):
        raise BenchError("These datasets share no size. Choose some that do.")
    if form == "csv":
        return records_csv([record for each in suites for record in _records(each, kind)])
    if kind == "standings" and len(suites) > 1:
        tables = [(_suites_table(suites), " ".join(each.caption for each in suites))]
    else:
        tables = [(kinds[kind](each), each.caption) for each in suites]
    label = suites[0].metric.label
    if form == "latex":
        return "\n".join(each.latex(f"{label}. {caption}") for each, caption in tables)
    return "\n".join(
        f"{each.markdown()}\n{markdown_text(f'{label}. {caption}')}\n" for each, caption in tables
    )


def standings_columns(standings: Standings) -> dict[str, list[str]]:
    metric, methods = standings.metric, standings.in_order
    estimates = [standings.estimates[each] for each in methods]
    columns = {
        "Rank": [_rank(standings, each) for each in methods],
        standings.scorecard.noun.title(): [each.name for each in methods],
        metric.label: [number(each.mean, metric.number_format) for each in estimates],
        "95% interval": [interval(each.low, each.high, metric.number_format) for each in estimates],
    }
    if standings.reference and standings.leads:
        leads = [_lead(standings.leads.get(each), metric) for each in methods]
        columns[f"Minus {standings.reference.name}"] = [size for size, _ in leads]
        columns["Its interval"] = [ends for _, ends in leads]
    if metric.summary:
        columns.pop("95% interval")
        columns.pop("Its interval", None)
    return columns | (metric_column(standings, metric.companion) if metric.companion else {})


def metric_column(standings: Standings, metric: Metric) -> dict[str, list[str]]:
    """Give another metric's figures in this order, or nothing if no method has one."""
    means = [metric.mean(standings.blocks(each)) for each in standings.in_order]
    known = not all(map(math.isnan, means))
    return {metric.label: [number(mean, metric.number_format) for mean in means]} if known else {}


def standings_table(standings: Standings) -> TextTable:
    return TextTable.of(standings_columns(standings))


def terminal_table(standings: Standings) -> TextTable:
    """Give the standings in 80 columns, with the track's own choice of further figures."""
    scorecard, metric, rows = standings.scorecard, standings.metric, standings.rows(further=True)
    columns = {
        "Rank": [number(row["rank"], ".0f") for row in rows],
        "Range": [interval(row["rank_low"], row["rank_high"], ".0f") for row in rows],
        scorecard.noun.title(): [row[scorecard.noun] for row in rows],
        metric.label: [number(row[metric.name], metric.number_format) for row in rows],
        "95% interval": [interval(row["low"], row["high"], metric.number_format) for row in rows],
    }
    for title, (name, number_format) in scorecard.terminal_columns(rows).items():
        columns[title] = [number(row[name], number_format) for row in rows]
    return TextTable.of(columns | failed_column(rows))


def failed_column(rows: Sequence[Record]) -> dict[str, list[str]]:
    counts = [row["failed"] for row in rows]
    return {"Failed": [number(count, ".0f") for count in counts]} if any(counts) else {}


def comparison_columns(comparison: Comparison) -> dict[str, list[str]]:
    rows, metric = comparison.dataset_rows, comparison.standings.metric
    columns = {
        "Dataset": [short_id(row["dataset"]) for row in rows],
        metric.label: [number(row["difference"], f"+{metric.number_format}") for row in rows],
        "95% interval": [
            interval(row["low"], row["high"], f"+{metric.number_format}") for row in rows
        ],
    }
    if "return_difference" in rows[0]:
        ends = [(row["return_low"], row["return_high"]) for row in rows]
        columns["Raw return"] = [number(row["return_difference"], "+.2f") for row in rows]
        columns["Its interval"] = [interval(low, high, "+.2f") for low, high in ends]
    return columns | {"P(better)": [number(row["probability"], ".2f") for row in rows]}


def datasets_table(standings: Standings) -> TextTable:
    """Give each method's figure on each dataset, with the longer side down the page."""
    parts = {short_id(dataset.id): part for dataset, part in standings.by_dataset.items()}
    table = _parts_table(standings, parts)
    if len(parts) <= len(standings.methods):
        return table
    names, *columns = zip(*table.rows, strict=True)
    rows = [[label, *cells] for label, cells in zip(parts, columns, strict=True)]
    return TextTable(["Dataset", *names], rows)


def standings_records(standings: Standings, further: bool = False) -> list[Record]:
    """Give the rows of the ranked methods, with their differences from the reference."""
    records = []
    for method, row in zip(standings.ranks, standings.rows(further), strict=False):
        if standings.reference:
            lead, low, high = standings.leads.get(method, (math.nan,) * 3)
            row["reference"] = standings.reference.name
            row |= {"difference": lead, "difference_low": low, "difference_high": high}
        records.append(row)
    return records


def part_records(standings: Standings, key: str) -> list[Record]:
    """Give a record for each method and part. The `key` is "dataset" or "episodes"."""
    by_id = {dataset.id: part for dataset, part in standings.by_dataset.items()}
    parts: Mapping[Any, Standings] = by_id if key == "dataset" else standings.by_size
    figures = standings.metric.name, "low", "high"
    return [
        {key: label, standings.scorecard.noun: method.name}
        | dict(zip(figures, map(float, part.estimates[method]), strict=True))
        for method in standings.in_order
        for label, part in parts.items()
    ]


def records_csv(records: Sequence[Record]) -> str:
    header = list(dict.fromkeys(key for record in records for key in record))
    return csv_text(header, ([record.get(key, "") for key in header] for record in records))


def _records(standings: Standings, kind: str) -> list[Record]:
    if kind == "standings":
        records = standings_records(standings)
    else:
        records = part_records(standings, "episodes" if kind == "sizes" else "dataset")
    return [{"suite": standings.suites[0]} | record for record in records]


def _suites_table(suites: Sequence[Standings]) -> TextTable:
    """Give each suite's figure, with its interval in brackets."""
    number_format = suites[0].metric.number_format
    names = dict.fromkeys(method.name for each in suites for method in each.in_order)
    columns = {suites[0].scorecard.noun.title(): list(names)}
    for standings in suites:
        cells = dict.fromkeys(names, number(math.nan))
        for method, (mean, low, high) in standings.estimates.items():
            ends = "" if math.isnan(low) else f" ({interval(low, high, number_format)})"
            cells[method.name] = Numeric(number(mean, number_format) + ends)
        columns[standings.suites[0]] = list(cells.values())
    return TextTable.of(columns)


def _sizes_table(standings: Standings) -> TextTable:
    return _parts_table(standings, {f"{size:,}": part for size, part in standings.by_size.items()})


def _parts_table(standings: Standings, parts: Mapping[str, Standings]) -> TextTable:
    def row(method: MethodTrials) -> list[str]:
        means = (part.estimates[method].mean for part in parts.values())
        return [method.name, *(number(mean, standings.metric.number_format) for mean in means)]

    return TextTable([standings.scorecard.noun.title(), *parts], list(map(row, standings.in_order)))


def _rank(standings: Standings, method: MethodTrials) -> str:
    if method not in standings.ranks:
        return MISSING
    best, worst = standings.rank_ranges[method]
    rank, is_open = standings.ranks[method], best < worst and not standings.metric.summary
    return f"{rank} ({best}-{worst})" if is_open else str(rank)


def _lead(lead: MeanInterval | None, metric: Metric) -> tuple[str, str]:
    """Show a difference and its interval, with the digits that it takes to read them."""
    if lead is None:
        return _BLANK, _BLANK
    sizes = [abs(each) * (100 if metric.percent else 1) for each in lead if not math.isnan(each)]
    most, digits = metric.digits + EXTRA_DIGITS, metric.digits
    if sizes and max(sizes) < 10**-most:
        return Numeric("tie"), _BLANK
    if sizes:
        deciding = min(sizes) if metric.significance(lead) else max(sizes)
        digits = min(most, max(digits, -math.floor(math.log10(deciding))))
    number_format = f"+.{digits}{metric.number_format[-1]}"
    return number(lead.mean, number_format), interval(lead.low, lead.high, number_format)
