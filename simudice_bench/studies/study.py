"""What every study does with the engine and with its folder."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import pandas as pd

from simudice_bench.data.draws import Source
from simudice_bench.errors import BenchError, check_integer
from simudice_bench.harness.engine import run_trials
from simudice_bench.harness.grids import Grid
from simudice_bench.harness.options import Options
from simudice_bench.harness.track import Track
from simudice_bench.limits import MAX_TRIALS
from simudice_bench.methods.method import make_methods
from simudice_bench.progress import spinner
from simudice_bench.report.tables import TextTable, interval, number
from simudice_bench.results.folder import MARKER, Folder
from simudice_bench.spreadsheet import csv_text

Files = dict[str, str | pd.DataFrame]  # by name; a frame is written as CSV


class Part(NamedTuple):
    """Some methods' trials on one source."""

    specs: Iterable[str]
    source: Source
    sizes: tuple[int, ...]
    seeds: int


class Study(NamedTuple):
    track: Track
    page: str  # the file to open, which also marks a folder as this study's
    seeds: int  # by default
    parts: Callable[[int], list[Part]]  # for a number of seeds
    labelled: Callable[[pd.DataFrame], pd.DataFrame]  # the trials, in the paper's own terms
    files: Callable[[pd.DataFrame], Files]
    summary: Callable[[pd.DataFrame], tuple[str, TextTable]]  # a heading and a table to print

    def reproduce(self, options: Options, seeds: int) -> pd.DataFrame:
        """Run the trials, write the figures and tables into the folder, and return the trials."""
        trials = self.run(self.parts(check_integer("seeds", seeds, 1)), options)
        if options.folder:
            with spinner("Writing the figures and tables"):
                files = {"trials.csv": trials} | self.files(trials)
                options.folder.write_derived({name: _text(each) for name, each in files.items()})
        return trials

    def run(self, parts: list[Part], options: Options) -> pd.DataFrame:
        with spinner("Preparing the experiments"):
            grids: dict[str, list[Grid]] = defaultdict(list)
            for specs, source, sizes, seeds in parts:
                for spec in specs:
                    grids[spec].append(Grid(source, self.track.dataset_key(source), sizes, seeds))
            total = sum(len(grid.sizes) * grid.seeds for own in grids.values() for grid in own)
            check_integer("The number of trials, with these seeds,", total, 1, MAX_TRIALS)
            methods = make_methods({spec: spec for spec in grids}, self.track.registry())
        if folder := options.folder:
            self._claim(folder)
        done = run_trials(self.track, methods, lambda method: grids[method.name], options)
        rows = pd.DataFrame([row for each in done for row in each.rows()])
        rows.columns = self.track.schema.header
        if len(failed := rows[rows["error"] != ""]):
            raise BenchError(
                f"{len(failed)} trials failed, so no figure is drawn. {failed.iloc[0, 0]}: "
                f"{failed['error'].iloc[0]}. Mend that, then run again with --resume."
            )
        return self.labelled(rows)

    def _claim(self, folder: Folder) -> None:
        folder.check_ours()
        if (folder.path / MARKER).exists() and not (folder.path / self.page).exists():
            raise BenchError(
                f"{folder.path} holds another command's results (it has no {self.page}). "
                "Give a new or empty folder."
            )
        folder.claim()
        (folder.path / self.page).touch()


def verdict(low: float, high: float) -> str:
    """Judge a claim that something lies above zero, by its interval."""
    return "holds" if low > 0 else "reversed" if high < 0 else "open"


def claims_text(claims: pd.DataFrame, number_format: str) -> TextTable:
    """Lay out claims whose last columns are a figure, the ends of its interval and a verdict."""
    rows = [
        [*texts, number(figure, number_format), interval(low, high, number_format), word]
        for *texts, figure, low, high, word in claims.itertuples(index=False)
    ]
    return TextTable([*map(str.capitalize, claims.columns[:-3]), "95% interval", "Verdict"], rows)


def _text(content: str | pd.DataFrame) -> str:
    if isinstance(content, str):
        return content
    return csv_text(list(content.columns), content.itertuples(index=False))
