"""Read the standard datasets, which are frozen so that no library upgrade can change them."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.flat_file import read_flat
from simudice_bench.errors import BenchError
from simudice_bench.files import shipped
from simudice_bench.seeding import array_checksum

EPISODES_FILE, RECIPE_FILE = "episodes.npz", "recipe.json"


def frozen_folder(dataset_id: str) -> Path:
    return shipped("datasets") / dataset_id.removeprefix("simudice/")


def frozen_record(dataset_id: str) -> dict[str, Any]:
    """Return the recipe, checksums and summary figures of a standard dataset."""
    return json.loads((frozen_folder(dataset_id) / RECIPE_FILE).read_bytes())


def checksums(data: Dataset) -> dict[str, str | None]:
    origin = data.origin
    arrays = origin.behavior, origin.behavior_q, origin.reset_seeds
    return {
        "episodes": data.checksum,
        "behavior_and_seeds": array_checksum(*(array for array in arrays if array is not None)),
        "environment": origin.table_checksum,
    }


def read_frozen(dataset_id: str) -> Dataset:
    if fields := read_flat(frozen_folder(dataset_id) / EPISODES_FILE):
        fields["origin"] = replace(fields["origin"], id=dataset_id)
        data = Dataset.unchecked(**fields)
        if checksums(data) == frozen_record(dataset_id)["checksums"]:
            return data
    raise BenchError(
        f"The packaged copy of {dataset_id} does not match its checksum. Reinstall simudice-bench."
    )


def install_standard(data: Dataset, *, overwrite: bool = False) -> bool:
    """Put a standard dataset in the Minari store. Return False if a copy was there and stays."""
    from simudice_bench.data.minari.writer import write_minari  # Minari is slow to import.

    summary = frozen_record(str(data.origin.id))["summary"]
    return write_minari(data, (summary["floor"], summary["optimum"]), overwrite)
