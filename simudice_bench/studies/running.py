"""What every study does with the engine and with its folder."""

from collections.abc import Mapping

import pandas as pd

from simudice_bench.errors import BenchError, check_integer
from simudice_bench.harness.engine import run_trials
from simudice_bench.harness.grids import Grid
from simudice_bench.harness.options import Options
from simudice_bench.harness.track import Track
from simudice_bench.limits import MAX_TRIALS
from simudice_bench.methods.method import make_methods
from simudice_bench.progress import spinner
from simudice_bench.results.folder import MARKER, Folder


def run_study(
    track: Track, plan: Mapping[str, list[Grid]], options: Options, page: str
) -> pd.DataFrame:
    """The rows of each spec's trials on its grids.

    The folder must be new or empty, or hold `page`, which marks an earlier run of this study.
    """
    with spinner("Preparing the experiments"):
        grids = [grid for own in plan.values() for grid in own]
        total = sum(len(grid.sizes) * check_integer("seeds", grid.seeds, 1) for grid in grids)
        check_integer("The number of trials, with these seeds,", total, 1, MAX_TRIALS)
        methods = make_methods({spec: spec for spec in plan}, track.registry())
    if folder := options.folder:
        _claim(folder, page)
    done = run_trials(track, methods, lambda: plan, options)
    rows = pd.DataFrame([row for each in done for row in each.rows()], columns=track.schema.header)
    if len(failed := rows[rows["error"] != ""]):
        first = failed.iloc[0]
        raise BenchError(
            f"{len(failed)} trials failed, so no figure is drawn. "
            f"{first.iloc[0]}: {first['error']}. Mend that, then run again with --resume."
        )
    return rows


def _claim(folder: Folder, page: str) -> None:
    folder.check_ours()
    if (folder.path / MARKER).exists() and not (folder.path / page).exists():
        raise BenchError(
            f"{folder.path} holds another command's results (it has no {page}). "
            "Give a new or empty folder."
        )
    folder.claim()
    (folder.path / page).touch()
