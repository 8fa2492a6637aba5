"""A method's trials as two files: a CSV, and a JSON record of where they came from."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from simudice_bench.errors import BenchError, check_integer
from simudice_bench.files import json_text
from simudice_bench.limits import MAX_TRIALS
from simudice_bench.results import format_1
from simudice_bench.results.trial_table import FIX, Seeds, read_table
from simudice_bench.results.trials import DatasetKey, MethodTrials, Outcome, Schema
from simudice_bench.spreadsheet import csv_text

FORMAT_VERSION = 2


def file_texts(trials: MethodTrials) -> tuple[str, str]:
    """The record and the table."""
    table = csv_text(trials.schema.header, trials.rows())
    schema, cells = trials.schema, sorted(trials.cells.items())
    sizes = defaultdict(list)
    for (setting, size), cell in cells:
        sizes[setting, len(cell.values)].append(size)
    whole = Outcome(*(np.concatenate([cell[part] for _, cell in cells]) for part in range(2)))
    record = json_text(
        {
            "format_version": FORMAT_VERSION,
            schema.method: trials.name,
            **trials.identity,
            "inputs": dict(sorted(trials.inputs.items())),
            "metrics": schema.metrics,
            "datasets": [
                {**_stated(setting), "sizes": own, "seeds": seeds}
                for (setting, seeds), own in sizes.items()
            ],
            "trials_checksum": _checksum(whole),
            "file_checksum": hashlib.sha256(table.encode()).hexdigest(),
        }
    )
    return record, table


def read_trials(record_path: Path, csv_path: Path, schema: Schema) -> MethodTrials:
    """With the metrics of `schema`, which are NaN where the file is older than they are."""
    try:
        record = json.loads(record_path.read_bytes())
        version = check_integer("format_version", record.pop("format_version"), 1)
        if version <= FORMAT_VERSION:
            record = format_1.upgraded(record) if version == 1 else record
            seeds, checksum = _seeds(record.pop("datasets")), record.pop("trials_checksum")
            as_written = record.pop("file_checksum", None)
            name, inputs = str(record.pop(schema.method)), dict(record.pop("inputs"))
            stored = replace(schema, metrics=tuple(map(str, record.pop("metrics"))))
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
    try:
        content = csv_path.read_bytes()
    except FileNotFoundError:
        raise BenchError(f"{csv_path} is missing. {FIX}") from None
    lines = content.split(b"\n")
    rows = sum(seeds.values()) * len(schema.cases)
    if hashlib.sha256(content).hexdigest() == as_written and len(lines) == rows + 2:
        return MethodTrials(
            name, schema, identity, inputs, _Unread(csv_path, lines, stored, schema, seeds)
        )
    # Only names and messages can be in another encoding, and the record has the name.
    table = read_table(csv_path, content.decode("utf-8-sig", errors="replace"), stored, seeds)
    if checksum != (format_1.checksum(table, stored, seeds) if version == 1 else _checksum(table)):
        raise BenchError(
            f"{csv_path} no longer holds the values that were written: it was edited, or a "
            f"spreadsheet rounded its numbers. {FIX}"
        )
    if version == 1:
        table, stored = format_1.with_derived(table, stored, seeds)
    return MethodTrials(name, schema, identity, inputs, _cells(table, stored, schema, seeds))


class _Unread(Mapping[tuple[DatasetKey, int], Outcome]):
    """A table that is as we wrote it. A run needs few of the published datasets, so each is parsed
    on first use."""

    def __init__(
        self, path: Path, lines: list[bytes], stored: Schema, schema: Schema, seeds: Seeds
    ) -> None:
        self._path, self._lines, self._columns, self._seeds = path, lines, (stored, schema), seeds
        self._spans: dict[DatasetKey, tuple[slice, Seeds]] = {}
        self._read: dict[tuple[DatasetKey, int], Outcome] = {}
        start = 1
        for setting, places in groupby(seeds, key=lambda place: place[0]):
            own = {place: seeds[place] for place in places}
            self._spans[setting] = (
                slice(start, start := start + sum(own.values()) * len(stored.cases)),
                own,
            )

    def __getitem__(self, place: tuple[DatasetKey, int]) -> Outcome:
        if place not in self._read:
            text, seeds = self.text(place[0]).decode(), self._spans[place[0]][1]
            table = read_table(self._path, text, self._columns[0], seeds)
            self._read |= _cells(table, *self._columns, seeds)
        return self._read[place]

    def text(self, setting: DatasetKey) -> bytes:
        return b"\n".join([self._lines[0], *self._lines[self._spans[setting][0]]])

    def __iter__(self) -> Iterator[tuple[DatasetKey, int]]:
        return iter(self._seeds)

    def __len__(self) -> int:
        return len(self._seeds)


def telling_bytes(trials: MethodTrials, setting: DatasetKey) -> bytes:
    """Bytes that change whenever the trials in a setting do, without parsing any."""
    if isinstance(trials.cells, _Unread):
        return trials.cells.text(setting)
    cells = sorted((n, cell) for (each, n), cell in trials.cells.items() if each == setting)
    return b"".join(
        f"{n}{cell.errors.tolist()}".encode() + cell.values.tobytes() for n, cell in cells
    )


def _cells(table: Outcome, stored: Schema, schema: Schema, seeds: Seeds) -> dict:
    metrics = dict(zip(stored.metrics, table.values.T, strict=True))
    absent = np.full(len(table.values), np.nan)
    values = np.stack([metrics.get(each, absent) for each in schema.metrics], axis=-1)
    parts = values.reshape(-1, len(schema.cases), len(schema.metrics))
    errors = table.errors.reshape(parts.shape[:2])
    ends = np.cumsum(list(seeds.values())).tolist()
    return {
        place: Outcome(parts[end - count : end], errors[end - count : end])
        for (place, count), end in zip(seeds.items(), ends, strict=True)
    }


def _stated(setting: DatasetKey) -> dict[str, Any]:
    blank = DatasetKey("", "", 0)
    stated = asdict(setting).items()
    return {key: value for key, value in stated if repr(value) != repr(getattr(blank, key))}


def _seeds(entries: list[dict[str, Any]]) -> Seeds:
    """The number of seeds of each setting and size, in the order that the checksum takes."""
    seeds: Seeds = {}
    for entry in entries:
        sizes, count = entry.pop("sizes"), check_integer("seeds", entry.pop("seeds"), 1)
        setting = DatasetKey(**entry)
        seeds |= {(setting, check_integer("sizes", size, 1)): count for size in sizes}
    check_integer("The number of trials", sum(seeds.values()), 1, MAX_TRIALS)
    return dict(sorted(seeds.items()))


def _checksum(table: Outcome) -> str:
    """Of the values, not the file's bytes, so that harmless resaving does not change it."""
    values = np.nan_to_num(table.values + 0.0, nan=np.inf).astype("<f8")
    return hashlib.sha256(values.tobytes() + (table.errors != "").tobytes()).hexdigest()
