"""Find datasets in the user's Minari store."""

import json
import os
import re
from pathlib import Path
from typing import Any

from simudice_bench.errors import BenchError

# Minari's own pattern, which it applies only after making the folder.
_ID = re.compile(r"(?:(?=[-\w/]{2,}/)(?:[-\w]+/)+)?[-\w]+-v(?:0|[1-9][0-9]*)")
MAX_ID_BYTES = 250  # the writer names a folder after the whole id
METADATA_KEY = "simudice_bench"  # our part of a dataset's metadata.json
BEHAVIOR_FILE = "behavior.npz"
EXTRAS_FILE = "extras.npz"  # the table, features, propensities and labels


def store_root() -> Path:
    """Return Minari's folder, made absolute, since a relative one makes Minari's writes fail."""
    default = Path.home() / ".minari" / "datasets"
    return Path(os.environ.get("MINARI_DATASETS_PATH", default)).absolute()


def is_valid_id(dataset_id: object) -> bool:
    if not isinstance(dataset_id, str) or not _ID.fullmatch(dataset_id):
        return False
    return len(dataset_id.encode()) <= MAX_ID_BYTES


def dataset_folder(dataset_id: str) -> Path:
    if not is_valid_id(dataset_id):
        raise BenchError(
            f"{dataset_id!r} is not a Minari dataset id. Use namespace/name-v0: letters, digits, "
            "- and _, a namespace of two or more characters if any, and a version at the end, "
            f"in at most {MAX_ID_BYTES} bytes."
        )
    return store_root() / dataset_id


def is_stored(dataset_id: str) -> bool:
    return is_valid_id(dataset_id) and (dataset_folder(dataset_id) / "data").is_dir()


def stored_metadata(dataset_id: str) -> dict[str, Any]:
    """Read a dataset's `metadata.json`, or nothing if it is damaged, which loading explains."""
    try:
        return dict(json.loads((dataset_folder(dataset_id) / "data/metadata.json").read_bytes()))
    except (OSError, TypeError, ValueError):
        return {}


def stored_ids() -> list[str]:
    """Every dataset in the store. Unlike Minari's listing, this survives a misnamed one."""
    root, found = store_root(), []
    for folder, children, _ in os.walk(root, followlinks=True):
        if "data" in children:
            found.append(Path(folder).relative_to(root).as_posix())
        children[:] = [name for name in children if name != "data" and not name.startswith(".")]
    return sorted(filter(is_valid_id, found))
