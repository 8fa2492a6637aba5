"""Keep a dataset in one `.npz` file, as the standard datasets and the loading cache are kept."""

import io
import json
from pathlib import Path
from typing import Any

import numpy as np

from simudice_bench.data.checks import ARRAYS
from simudice_bench.data.episode_arrays import EpisodeArrays
from simudice_bench.data.origin import Origin
from simudice_bench.data.packing import PREFIX, pack_extras, unpack_extras
from simudice_bench.files import write_atomically

# Every state but an episode's first is the step before's next state.
_STORED = [name for name in ARRAYS if name != "states"]


def write_flat(path: Path, data: EpisodeArrays, stamp: str = "", *, compress: bool = False) -> None:
    origin = {name: value for name, value in vars(data.origin).items() if name != "task"}
    arrays: dict[str, Any] = {k: v for k, v in origin.items() if isinstance(v, np.ndarray)}
    header = {
        "stamp": stamp,
        "sizes": {"n_states": data.n_states, "n_actions": data.n_actions, "horizon": data.horizon},
        "origin": {name: value for name, value in origin.items() if name not in arrays},
    }
    for name in (*_STORED, "initial_states"):
        column = getattr(data, name)
        narrow = np.min_scalar_type(column.max()) if column.dtype.kind == "i" else column.dtype
        arrays[name] = column.astype(narrow)
    arrays |= pack_extras(data)
    buffer = io.BytesIO()
    save = np.savez_compressed if compress else np.savez
    save(buffer, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
    write_atomically(path, buffer.getvalue())


def read_flat(path: Path, stamp: str = "") -> dict[str, Any] | None:
    """Return a dataset's fields, or None if the file is missing, damaged or has another stamp."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            header = json.loads(archive["header"].tobytes())
            if header["stamp"] != stamp:
                return None
            extras = unpack_extras(archive)
            names = [name for name in archive if name != "header" and not name.startswith(PREFIX)]
            arrays = {name: archive[name] for name in names}
        fields: dict[str, Any] = {key: np.asarray(arrays.pop(key), ARRAYS[key]) for key in _STORED}
        lengths = fields["episode_lengths"]
        fields["states"] = np.roll(fields["next_states"], 1)
        fields["states"][lengths.cumsum() - lengths] = arrays.pop("initial_states")
        fields["origin"] = Origin(**header["origin"], **arrays, task=extras.pop("task", None))
        return fields | header["sizes"] | extras
    except Exception:  # zipfile, zlib and NumPy each have their own errors for a damaged file
        return None
