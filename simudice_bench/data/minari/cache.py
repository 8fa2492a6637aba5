"""A flat copy beside each Minari dataset, good until any of the dataset's files changes."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from simudice_bench import __version__
from simudice_bench.data.dataset import Dataset
from simudice_bench.data.flat_file import read_flat, write_flat
from simudice_bench.data.minari.store import dataset_folder

FILE_NAME = ".simudice-bench-cache.npz"
# On Windows ctime is when a file was made, so there the contents are read instead.
CTIME_TRACKS_WRITES = os.name == "posix"


def stamp(dataset_id: str) -> str:
    """Changes with any write to the dataset, even one that puts the modification time back."""
    entries, folders = [], [str(dataset_folder(dataset_id) / "data")]
    while folders:
        for entry in os.scandir(folders.pop()):
            if entry.is_dir():
                folders.append(entry.path)
            else:
                stat = entry.stat()
                change = stat.st_ctime_ns if CTIME_TRACKS_WRITES else _digest(Path(entry.path))
                entries.append((entry.path, stat.st_ino, stat.st_size, stat.st_mtime_ns, change))
    return hashlib.sha256(repr((__version__, sorted(entries))).encode()).hexdigest()


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_cache(dataset_id: str, current: str) -> Dataset | None:
    return read_flat(_path(dataset_id), current)


def write_cache(dataset_id: str, data: Dataset, current: str) -> None:
    with suppress(OSError):  # a read-only store loads slowly, but it loads
        write_flat(_path(dataset_id), data, current)


def _path(dataset_id: str) -> Path:
    return dataset_folder(dataset_id) / FILE_NAME
