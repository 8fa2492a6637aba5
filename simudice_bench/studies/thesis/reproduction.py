"""Running the experiments and writing their folder."""

from collections import defaultdict

import pandas as pd

from simudice_bench.harness.grids import Grid
from simudice_bench.harness.options import Options
from simudice_bench.progress import spinner
from simudice_bench.report.tables import Table
from simudice_bench.spreadsheet import csv_text
from simudice_bench.studies.running import run_study
from simudice_bench.studies.thesis import summaries
from simudice_bench.studies.thesis.experiments import FIGURES, SIZES, Plan, plan
from simudice_bench.studies.thesis.plots import figure_svg, sweep_svg
from simudice_bench.studies.thesis.published import published_errors
from simudice_bench.studies.thesis.summary_page import errors_table, summary_page
from simudice_bench.studies.thesis.trials import RECORDED, THESIS, Collection

PAGE = "reproduction.md"  # not README.md, which a leaderboard in the same folder would replace
SEEDS = 20
_DIGITS = 6  # of the summaries; the trials keep more


def reproduce(options: Options, seeds: int) -> pd.DataFrame:
    """Run every experiment, write the plots and tables into the folder, and return the trials."""
    trials = run_plan(plan(), seeds, options)
    if options.folder:
        with spinner("Writing the figures and tables"):
            options.folder.write_derived(_files(trials))
    return trials


def summary(trials: pd.DataFrame) -> tuple[str, Table]:
    heading = "Mean absolute error in per-step reward, against the authors' Taxi curves:"
    return heading, errors_table(published_errors(trials))


def run_plan(cells: Plan, seeds: int, options: Options) -> pd.DataFrame:
    """One row for each seed, env, epsilon, size and agent."""
    sources = [Collection(*cell, max(SIZES)) for cell in cells]
    grids: dict[str, list[Grid]] = defaultdict(list)
    for source, variants in zip(sources, cells.values(), strict=True):
        for variant in variants:
            grids[variant.spec].append(Grid(source, THESIS.dataset_key(source), SIZES, seeds))
    rows = run_study(THESIS, grids, options, PAGE)
    places = rows["dataset"].map({source.id: place for place, source in enumerate(sources)})
    rows[["env", "epsilon"]] = pd.DataFrame(list(cells)).iloc[places].set_axis(rows.index)
    rows = rows.assign(place=places).sort_values(["seed", "place", "episodes"], ignore_index=True)
    return rows[["env", "epsilon", "seed", "episodes", "coverage", "agent", *RECORDED]]


def _files(trials: pd.DataFrame) -> dict[str, str]:
    errors, differences = published_errors(trials), summaries.differences_table(trials)
    tables = {figure.name: summaries.figure_table(trials, figure) for figure in FIGURES}
    tables |= {
        "lambda": summaries.sweep_table(differences),
        "means": summaries.means_table(trials),
        "differences": differences,
        "published_errors": errors,
    }
    return {
        "trials.csv": _csv(trials),
        **{f"{name}.csv": _csv(table.round(_DIGITS)) for name, table in tables.items()},
        **{f"{figure.name}.svg": figure_svg(figure, tables[figure.name]) for figure in FIGURES},
        "lambda.svg": sweep_svg(tables["lambda"]),
        PAGE: summary_page(trials["seed"].nunique(), errors, differences),
    }


def _csv(table: pd.DataFrame) -> str:
    return csv_text(list(table.columns), table.itertuples(index=False))
