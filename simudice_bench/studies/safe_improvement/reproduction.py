"""Running the two experiments and writing their folder."""

from collections import defaultdict

import pandas as pd

from simudice_bench import __version__
from simudice_bench.harness.grids import Grid
from simudice_bench.harness.options import Options
from simudice_bench.progress import spinner
from simudice_bench.report.drawing import Axis, Line, Panel, draw, svg
from simudice_bench.report.tables import Cell, Table, interval, number
from simudice_bench.spreadsheet import csv_text
from simudice_bench.studies.running import run_study
from simudice_bench.studies.safe_improvement.experiments import EXPERIMENTS, STATISTICS, Experiment
from simudice_bench.studies.safe_improvement.summaries import claims_table, curves_table, estimates
from simudice_bench.studies.safe_improvement.track import SAFETY

PAGE = "safe-improvement.md"
SEEDS = 1_000  # so that the worst 1% is ten runs
_INTRODUCTION = """\
# Safe policy improvement, reproduced

simudice-bench {version}, `--seeds {seeds}`. Improvement is 0 at the behaviour's discounted value
and 1 at the optimal one. The worst 1% is the mean of that share of the seeds, rounded up. Bands and
ranges are 95% bootstrap intervals over the seeds. [curves.csv](curves.csv) has the figures' points,
and [trials.csv](trials.csv) every trial.
"""
_HEADING = "Each method's improvement minus its rival's, averaged over the sizes:"


def reproduce(options: Options, seeds: int) -> pd.DataFrame:
    """Run both experiments, write the figures and tables into the folder, and return the trials."""
    plan: dict[str, list[Grid]] = defaultdict(list)
    for each in EXPERIMENTS:
        for spec in each.specs.values():
            plan[spec].append(Grid(each.source, SAFETY.dataset_key(each.source), each.sizes, seeds))
    rows = run_study(SAFETY, plan, options, PAGE)
    trials = pd.concat([_labelled(rows, each) for each in EXPERIMENTS], ignore_index=True)
    if options.folder:
        with spinner("Writing the figures and tables"):
            options.folder.write_derived(_files(trials))
    return trials


def summary(trials: pd.DataFrame) -> tuple[str, Table]:
    return _HEADING, _claims(claims_table(estimates(trials)))


def _labelled(rows: pd.DataFrame, experiment: Experiment) -> pd.DataFrame:
    own = rows[rows["dataset"] == experiment.source.id]
    own = own.assign(
        experiment=experiment.title,
        method=own["method"].map({spec: label for label, spec in experiment.specs.items()}),
        size=own["episodes"] * experiment.unit[1],
    )
    return own[["experiment", "method", "size", "seed", *SAFETY.schema.metrics]]


def _files(trials: pd.DataFrame) -> dict[str, str]:
    found = estimates(trials)
    curves, claims = curves_table(found), claims_table(found)
    page = [_INTRODUCTION.format(version=__version__, seeds=trials["seed"].nunique())]
    page += [f"## {each.title}\n\n![{each.title}]({each.name}.svg)\n" for each in EXPERIMENTS]
    page += [f"## Claims\n\n{_HEADING} [claims.csv](claims.csv)\n", _claims(claims).markdown()]
    tables = {"trials": trials, "curves": curves.round(4), "claims": claims.round(4)}
    return {
        **{
            f"{name}.csv": csv_text(list(table.columns), table.itertuples(index=False))
            for name, table in tables.items()
        },
        **{f"{each.name}.svg": _figure(curves, each) for each in EXPERIMENTS},
        PAGE: "\n".join(page),
    }


def _figure(curves: pd.DataFrame, experiment: Experiment) -> str:
    panels, own = [], curves[curves["experiment"] == experiment.title]
    for statistic in STATISTICS:
        lines = [
            Line(str(method), rows["size"], rows["improvement"], rows["low"], rows["high"])
            for method, rows in own[own["statistic"] == statistic].groupby("method", sort=False)
        ]
        x, y = Axis(experiment.unit[0], log=True), Axis("Improvement")
        panels.append(Panel(f"{experiment.title}, {statistic}", x, y, lines, {"": 0.0}))
    return svg(draw(panels))


def _claims(claims: pd.DataFrame) -> Table:
    rows = [
        [*map(Cell, names), number(gap, "+.2f"), interval(low, high, "+.2f"), Cell(verdict)]
        for *names, gap, low, high, verdict in claims.itertuples(index=False)
    ]
    names = ["Claim", "Experiment", "Statistic", "Method", "Rival"]
    return Table([*names, "Difference", "95% interval", "Verdict"], rows)
