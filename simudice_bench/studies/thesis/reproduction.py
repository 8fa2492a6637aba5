"""Running the experiments and writing their folder."""

import pandas as pd

from simudice_bench.report.tables import TextTable
from simudice_bench.studies.study import Files, Part, Study
from simudice_bench.studies.thesis import summaries
from simudice_bench.studies.thesis.experiments import ENVS, FIGURES, SIZES, Plan, plan
from simudice_bench.studies.thesis.plots import figure_svg, sweep_svg
from simudice_bench.studies.thesis.published import published_errors
from simudice_bench.studies.thesis.summary_page import errors_table, summary_page
from simudice_bench.studies.thesis.trials import RECORDED, THESIS, thesis_source

PAGE = "reproduction.md"  # not README.md, which a leaderboard in the same folder would replace
_DIGITS = 6  # of the summaries; the trials keep more


def parts(seeds: int, cells: Plan | None = None) -> list[Part]:
    plans = (cells or plan()).items()
    return [Part(specs, thesis_source(*cell, max(SIZES)), SIZES, seeds) for cell, specs in plans]


def _labelled(rows: pd.DataFrame) -> pd.DataFrame:
    rows[["env", "epsilon"]] = rows["dataset"].str.split("/", expand=True)[[1, 2]]
    rows = rows.astype({"epsilon": float}).assign(place=rows["env"].map(list(ENVS).index))
    rows = rows.sort_values(["seed", "place", "epsilon", "episodes"], ignore_index=True)
    return rows[["env", "epsilon", "seed", "episodes", "coverage", "agent", *RECORDED]]


def _summary(trials: pd.DataFrame) -> tuple[str, TextTable]:
    heading = "Mean absolute error in per-step reward, against the authors' Taxi curves:"
    return heading, errors_table(published_errors(trials))


def _files(trials: pd.DataFrame) -> Files:
    errors, differences = published_errors(trials), summaries.differences_table(trials)
    tables = {figure.name: summaries.figure_table(trials, figure) for figure in FIGURES}
    tables |= {
        "lambda": summaries.sweep_table(differences),
        "means": summaries.means_table(trials),
        "differences": differences,
        "published_errors": errors,
    }
    return {
        **{f"{name}.csv": table.round(_DIGITS) for name, table in tables.items()},
        **{f"{figure.name}.svg": figure_svg(figure, tables[figure.name]) for figure in FIGURES},
        "lambda.svg": sweep_svg(tables["lambda"]),
        PAGE: summary_page(trials["seed"].nunique(), errors, differences),
    }


THESIS_STUDY = Study(THESIS, PAGE, 20, parts, _labelled, _files, _summary)
