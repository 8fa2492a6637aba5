"""The checksums of what seed 0 draws for each id, which show that a machine draws the same."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from simudice_bench.data.dataset import Dataset
from simudice_bench.errors import BenchError
from simudice_bench.files import json_text, shipped, write_atomically

PINS_FILE = "drawn.json"


@cache
def pins() -> dict[str, dict[str, Any]]:
    return json.loads((shipped("datasets") / PINS_FILE).read_bytes())


def pin_of(data: Dataset) -> dict[str, Any]:
    environment = data.own_task().table.checksum
    return {"n_episodes": data.n_episodes, "episodes": data.checksum, "environment": environment}


def check_episodes(data: Dataset) -> None:
    """Refuse a draw of seed 0 that is not the pinned one."""
    pin = pins().get(str(data.origin.id))
    if pin and pin["n_episodes"] == data.n_episodes and pin["episodes"] != data.checksum:
        raise mismatch(str(data.origin.id))


def mismatch(dataset_id: str) -> BenchError:
    return BenchError(
        f"{dataset_id} draws other data here than it did for the leaderboard, so its scores would "
        "not be comparable. Reinstall simudice-bench, and report your library versions if that "
        "does not help."
    )


def write_pin(data: Dataset, root: Path) -> None:
    """Add a new id to the pins under `root`. One that is there already stays as it is."""
    path = root / PINS_FILE
    known = json.loads(path.read_bytes()) if path.exists() else {}
    known.setdefault(data.origin.id, pin_of(data))
    write_atomically(path, json_text(known))
