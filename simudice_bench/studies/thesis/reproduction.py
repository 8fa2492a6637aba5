"""Running the experiments and writing their folder."""

import os

import pandas as pd

from simudice_bench.errors import BenchError, check_integer
from simudice_bench.files import write_atomically
from simudice_bench.harness.local import count_jobs
from simudice_bench.limits import MAX_TRIALS
from simudice_bench.results.folder import MARKER, Folder
from simudice_bench.results.text import csv_text
from simudice_bench.studies.thesis import summaries
from simudice_bench.studies.thesis.experiments import FIGURES, SIZES, plan
from simudice_bench.studies.thesis.plots import figure_svg, sweep_svg
from simudice_bench.studies.thesis.published import published_errors
from simudice_bench.studies.thesis.summary_page import summary_page
from simudice_bench.studies.thesis.trials import run_trials

PAGE = "reproduction.md"  # not README.md, which a leaderboard in the same folder would replace
_DIGITS = 6  # of the summaries; the trials keep more


def reproduce(out: str | os.PathLike, seeds: int, jobs: int | None = None) -> pd.DataFrame:
    """Run every experiment, write the plots and tables into `out`, and return the trials."""
    cells = plan()
    trials_per_seed = len(SIZES) * sum(map(len, cells.values()))
    seeds = check_integer("seeds", seeds, 1, MAX_TRIALS // trials_per_seed)
    jobs = count_jobs(jobs)
    folder = _claim(Folder(out))
    trials = run_trials(cells, seeds, jobs)
    files = _files(trials)
    with folder.locked():
        for name, content in files.items():
            write_atomically(folder.path / name, content)
    return trials


def _claim(folder: Folder) -> Folder:
    """Take a new or empty folder, or an earlier reproduction's."""
    folder.check_ours()
    page = folder.path / PAGE
    if (folder.path / MARKER).exists() and not page.exists():
        raise BenchError(
            f"{folder.path} holds another command's results (it has no {PAGE}). "
            "Give a new or empty folder."
        )
    folder.claim()
    page.touch()
    return folder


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
