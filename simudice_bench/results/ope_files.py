"""An estimator's trials as two files: a CSV, and a JSON record of where they came from."""

import csv
import hashlib
import io
import json
from pathlib import Path

import numpy as np

from simudice_bench.errors import BenchError
from simudice_bench.files import json_text
from simudice_bench.results.file_pairs import current_pair, pair_stems, write_pair
from simudice_bench.results.ope_trials import COLUMNS, GAMMA, TARGETS, EstimatorTrials, Grid, Source
from simudice_bench.results.text import cell_text, csv_text, file_stem

FORMAT_VERSION = 1
ESTIMATES, TRAINING = "ope", "ope/training"  # in a results folder


def write_estimator(folder: Path, trials: EstimatorTrials) -> None:
    """Replace the estimator's two files."""
    table, grid, stem = csv_text(COLUMNS, trials.rows()), trials.grid, file_stem(trials.name)
    record = {
        "format_version": FORMAT_VERSION,
        "estimator": trials.name,
        **trials.identity,
        "protocol": grid.protocol,
        "gamma": GAMMA,
        "targets": TARGETS,
        "sizes": grid.sizes,
        "seeds": grid.seeds,
        "datasets": [source._asdict() for source in grid.datasets],
        "trials_checksum": _checksum(table),
    }
    write_pair(folder, stem, json_text(record), table)


def read_estimators(folder: Path, *, published: bool = False) -> list[EstimatorTrials]:
    """Every estimator in a folder; none if there is no such folder."""
    found = []
    for stem in pair_stems(folder):
        path, table_path = current_pair(folder, stem)
        try:
            found.append(_read(path, table_path, published))
        except BenchError:
            raise
        except (ValueError, LookupError, TypeError, FileNotFoundError, csv.Error) as error:
            raise BenchError(
                f"{path} or its CSV is damaged ({type(error).__name__}: {error}). Restore the two "
                "files, move them out of the folder, or run the estimator again."
            ) from None
    return found


def _read(path: Path, table_path: Path, published: bool) -> EstimatorTrials:
    record = json.loads(path.read_bytes())
    if record["format_version"] > FORMAT_VERSION:
        raise BenchError(f"{path} is from a newer simudice-bench. Upgrade to open it.")
    table = table_path.read_text(encoding="utf-8-sig")
    if _checksum(table) != record["trials_checksum"]:
        raise ValueError("the CSV is not the one that was written; a spreadsheet may have saved it")
    sources = tuple(Source(**each) for each in record["datasets"])
    grid = Grid(sources, tuple(record["sizes"]), record["seeds"], record["protocol"])
    _, *rows = csv.reader(io.StringIO(table))
    keys = [(cell_text(row[0]), int(row[1]), int(row[2]), row[3]) for row in rows]
    if len(keys) != np.prod(grid.shape) or keys != list(grid.keys()):
        raise ValueError("the record does not describe the CSV's trials")
    values = np.array([[float(cell or "nan") for cell in row[4:-1]] for row in rows])
    errors = np.array([cell_text(row[-1]) for row in rows], object)
    identity = {key: dict(record[key]) for key in ("parameters", "versions")}
    return EstimatorTrials(
        str(record["estimator"]),
        {"spec": record["spec"], **identity},
        grid,
        values.reshape(*grid.shape, -1),
        errors.reshape(grid.shape),
        published,
    )


def _checksum(table: str) -> str:
    return hashlib.sha256(table.encode()).hexdigest()
