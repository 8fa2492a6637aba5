"""An agent's trials as two files: a CSV, and a JSON record of where they came from."""

import csv
import hashlib
import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from simudice_bench.errors import BenchError, check_integer, check_number
from simudice_bench.files import json_text
from simudice_bench.limits import MAX_TRIALS
from simudice_bench.results.text import cell_text, csv_text
from simudice_bench.results.trials import COLUMNS, AgentTrials, Block, Setting

FORMAT_VERSION = 1
_FIX = "Restore the file or run the agent again. For a spreadsheet, copy it out of the folder."


def trials_csv(agent: AgentTrials) -> str:
    return csv_text(COLUMNS, agent.rows())


def record_json(agent: AgentTrials) -> str:
    datasets = [
        {**asdict(setting), "sizes": block.sizes, "seeds": block.seeds}
        for setting, block in sorted(agent.blocks.items(), key=lambda item: item[0])
    ]
    return json_text(
        {
            "format_version": FORMAT_VERSION,
            "agent": agent.name,
            **agent.identity,
            "sources": dict(sorted(agent.sources.items())),
            "datasets": datasets,
            "trials_checksum": _checksum(agent.blocks),
        }
    )


class NewerFormat(BenchError):
    """Not damage: the file must be kept."""


def read_trials(record_path: Path, csv_path: Path) -> AgentTrials:
    try:
        record = json.loads(record_path.read_bytes())
        if record["format_version"] > FORMAT_VERSION:
            raise NewerFormat(
                f"{record_path} has format version {record['format_version']}, from a newer "
                "simudice-bench. Upgrade to open it."
            )
        grids = dict(map(_grid, record["datasets"]))
        total = sum(len(sizes) * seeds for sizes, seeds in grids.values())
        check_integer("The number of trials", total, 1, MAX_TRIALS)
        identity = {key: record[key] for key in ("spec", "parameters", "versions")}
        name, sources = str(record["agent"]), dict(record["sources"])
        checksum = record["trials_checksum"]
    except NewerFormat:
        raise
    except (ValueError, LookupError, TypeError, FileNotFoundError) as error:
        raise BenchError(
            f"{record_path} is missing or damaged ({type(error).__name__}: {error}). Restore it, "
            f"run the agent again, or move {csv_path.name} and its record out of the folder."
        ) from None
    blocks = _read_blocks(csv_path, grids)
    if _checksum(blocks) != checksum:
        raise BenchError(
            f"{csv_path} no longer holds the values that were written: it was edited, or a "
            f"spreadsheet rounded its numbers. {_FIX}"
        )
    return AgentTrials(name, identity, sources, blocks)


def _grid(entry: dict[str, Any]) -> tuple[Setting, tuple[tuple[int, ...], int]]:
    sizes = tuple(check_integer("sizes", size, 1) for size in entry.pop("sizes"))
    seeds = check_integer("seeds", entry.pop("seeds"), 1)
    setting = Setting(**entry)
    check_number("behavior_return", setting.behavior_return)
    check_number("optimum", setting.optimum, check_number("floor", setting.floor), open_low=True)
    return setting, (sizes, seeds)


def _read_blocks(path: Path, grids: dict[Setting, tuple]) -> dict[Setting, Block]:
    rows = _read_rows(path)
    blocks = {}
    for setting, (sizes, seeds) in grids.items():
        try:
            found = [rows.pop((setting.id, size, seed)) for size in sizes for seed in range(seeds)]
        except KeyError as error:
            raise BenchError(f"{path} lacks the trial {_label(error.args[0])}. {_FIX}") from None
        values = np.array([each[0] for each in found]).reshape(len(sizes), seeds, -1)
        errors = np.array([each[1] for each in found], object).reshape(len(sizes), seeds)
        blocks[setting] = Block(sizes, values, errors)
    if rows:
        raise BenchError(f"{path} has a trial that was not run: {_label(min(rows))}. {_FIX}")
    return blocks


def _read_rows(path: Path) -> dict[tuple[str, int, int], tuple[list[float], str]]:
    """In any order of rows and columns, which a spreadsheet may have changed."""
    rows: dict = {}
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.reader(file, skipinitialspace=True)
            header = [cell.strip().lower() for cell in next(reader, [])]
            if missing := [column for column in COLUMNS if column not in header]:
                raise BenchError(
                    f"{path} has no column {missing[0]!r}: its first line must be the header, "
                    f"separated by commas (a spreadsheet may have used semicolons or tabs). {_FIX}"
                )
            places = [header.index(column) for column in COLUMNS[1:]]
            for line in reader:
                if not any(line):
                    continue
                line += [""] * (len(header) - len(line))
                dataset, size, seed, *numbers, failure = [line[place] for place in places]
                key = cell_text(dataset), int(size), int(seed)
                if key in rows:
                    raise ValueError(f"{_label(key)} appears twice")
                rows[key] = [float(x) if x else math.nan for x in numbers], cell_text(failure)
    except BenchError:
        raise
    except FileNotFoundError:
        raise BenchError(f"{path} is missing. Restore it or run the agent again.") from None
    except UnicodeDecodeError:
        raise BenchError(f"{path} is not UTF-8 text. {_FIX}") from None
    except (ValueError, csv.Error) as error:
        raise BenchError(f"{path}, line {reader.line_num} is damaged: {error}. {_FIX}") from None
    return rows


def _label(key: tuple[str, int, int]) -> str:
    return "{}, {} episodes, seed {}".format(*key)


def _checksum(blocks: dict[Setting, Block]) -> str:
    """Of the values, not the file's bytes, so that harmless resaving does not change it."""
    digest = hashlib.sha256()
    for setting in sorted(blocks):
        block = blocks[setting]
        digest.update(np.nan_to_num(block.values + 0.0, nan=np.inf).astype("<f8").tobytes())
        digest.update("\n".join(block.errors.ravel()).encode())
    return digest.hexdigest()
