"""A method's trials as two files: a CSV, and a JSON record of where they came from."""

import hashlib
import json
from collections import defaultdict
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from simudice_bench.errors import BenchError, check_integer
from simudice_bench.files import json_text
from simudice_bench.limits import MAX_TRIALS
from simudice_bench.results import format_1
from simudice_bench.results.trial_table import FIX, read_table
from simudice_bench.results.trials import Columns, MethodTrials, Outcome, Setting
from simudice_bench.spreadsheet import csv_text

FORMAT_VERSION = 2


def trials_csv(trials: MethodTrials) -> str:
    return csv_text(trials.columns.header, trials.rows())


def record_json(trials: MethodTrials) -> str:
    columns, cells = trials.columns, sorted(trials.cells.items())
    sizes = defaultdict(list)
    for (setting, size), cell in cells:
        sizes[setting, len(cell.values)].append(size)
    whole = Outcome(*(np.concatenate([cell[part] for _, cell in cells]) for part in range(2)))
    return json_text(
        {
            "format_version": FORMAT_VERSION,
            columns.method: trials.name,
            **trials.identity,
            "inputs": dict(sorted(trials.inputs.items())),
            "metrics": columns.metrics,
            "datasets": [
                {**_stated(setting), "sizes": own, "seeds": seeds}
                for (setting, seeds), own in sizes.items()
            ],
            "trials_checksum": _checksum(whole),
        }
    )


def read_trials(record_path: Path, csv_path: Path, columns: Columns) -> MethodTrials:
    """With the metrics of `columns`, which are NaN where the file is older than they are."""
    try:
        record = json.loads(record_path.read_bytes())
        version = check_integer("format_version", record.pop("format_version"), 1)
        if version <= FORMAT_VERSION:
            record = format_1.upgraded(record) if version == 1 else record
            seeds, checksum = _seeds(record.pop("datasets")), record.pop("trials_checksum")
            name, inputs = str(record.pop(columns.method)), dict(record.pop("inputs"))
            stored = replace(columns, metrics=tuple(map(str, record.pop("metrics"))))
            identity = record | {key: dict(record[key]) for key in ("parameters", "versions")}
            identity["spec"] = record["spec"] and str(record["spec"])
    except (ValueError, LookupError, TypeError, AttributeError, FileNotFoundError) as error:
        cause = f"{type(error).__name__}: {error}"
        raise BenchError(
            f"{record_path} is missing or damaged ({cause}). Restore it, or move it and "
            f"{csv_path.name} out of the folder."
        ) from None
    if version > FORMAT_VERSION:
        raise BenchError(
            f"{record_path} has format version {version}, from a newer simudice-bench. "
            "Upgrade to open it."
        )
    table = read_table(csv_path, stored, seeds)
    if checksum != (format_1.checksum(table, stored, seeds) if version == 1 else _checksum(table)):
        raise BenchError(
            f"{csv_path} no longer holds the values that were written: it was edited, or a "
            f"spreadsheet rounded its numbers. {FIX}"
        )
    metrics = dict(zip(stored.metrics, table.values.T, strict=True))
    metrics |= format_1.derived(metrics, seeds) if version == 1 else {}
    absent = np.full(len(table.values), np.nan)
    values = np.stack([metrics.get(each, absent) for each in columns.metrics], axis=-1)
    parts = values.reshape(-1, len(columns.cases), len(columns.metrics))
    errors = table.errors.reshape(parts.shape[:2])
    ends = np.cumsum(list(seeds.values())).tolist()
    cells = {
        place: Outcome(parts[end - count : end], errors[end - count : end])
        for (place, count), end in zip(seeds.items(), ends, strict=True)
    }
    return MethodTrials(name, columns, identity, inputs, cells)


def _stated(setting: Setting) -> dict[str, Any]:
    blank = Setting("", "", 0)
    stated = asdict(setting).items()
    return {key: value for key, value in stated if repr(value) != repr(getattr(blank, key))}


def _seeds(entries: list[dict[str, Any]]) -> dict[tuple[Setting, int], int]:
    """The number of seeds of each setting and size, in the order that the checksum takes."""
    seeds: dict[tuple[Setting, int], int] = {}
    for entry in entries:
        sizes, count = entry.pop("sizes"), check_integer("seeds", entry.pop("seeds"), 1)
        setting = Setting(**entry)
        seeds |= {(setting, check_integer("sizes", size, 1)): count for size in sizes}
    check_integer("The number of trials", sum(seeds.values()), 1, MAX_TRIALS)
    return dict(sorted(seeds.items()))


def _checksum(table: Outcome) -> str:
    """Of the values, not the file's bytes, so that harmless resaving does not change it."""
    values = np.nan_to_num(table.values + 0.0, nan=np.inf).astype("<f8")
    return hashlib.sha256(values.tobytes() + (table.errors != "").tobytes()).hexdigest()
