"""Every layout of one MiniGrid task, in the form that is shipped."""

import io
import zipfile
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from simudice_bench.files import write_atomically
from simudice_bench.seeding import array_checksum

RUNNING, FAILED, GOAL = range(3)


@dataclass(frozen=True, eq=False)
class Layouts:
    """A hidden state is a layout, with the agent, the items and the doors in it."""

    views: np.ndarray  # (observations, 7, 7, 3) each distinct observation once
    observations: np.ndarray  # (hidden,) the row of `views` that the agent sees
    layouts: np.ndarray  # (hidden,)
    endings: np.ndarray  # (hidden,) RUNNING, or how an episode that enters the state ends
    moves: np.ndarray  # (hidden, A) the next state's number less this one's, which packs well
    starts: np.ndarray  # (starts,) hidden states
    reset_seeds: np.ndarray  # (starts,) with which the real environment starts in each

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        """As they are stored."""
        return {
            each.name: getattr(self, each.name).astype(np.uint8 if each.name == "views" else "<i4")
            for each in fields(self)
        }

    @property
    def checksum(self) -> str:
        return array_checksum(*self.arrays.values())

    def write(self, path: Path) -> None:
        """An `.npz` file packed with LZMA, which makes it a third of NumPy's own size."""
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_LZMA) as archive:
            for name, array in self.arrays.items():
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, array)
        write_atomically(path, content.getvalue())

    @classmethod
    def read(cls, path: Path) -> "Layouts":
        with np.load(path) as arrays:
            return cls(**arrays)
