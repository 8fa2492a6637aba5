"""Trials in memory, and the protocol's constants."""

import math
import platform
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np

from simudice_bench import __version__
from simudice_bench.mdp.scale import scale_return

# Goes up with any change to what a trial draws or how it is scored. Trials of different protocols
# are never ranked together.
PROTOCOL = 1
SIZES = (5, 10, 20, 50, 100, 200, 500)
SEEDS = 20

METRICS = ("expected_return", "success_rate", "per_step_reward", "score")
COLUMNS = ("agent", "dataset", "episodes", "seed", *METRICS, "error")
FAILED = (math.nan, math.nan, math.nan, 0.0)


def rounded(value: float, digits: int = 12) -> float:
    """To few enough digits to survive a spreadsheet and hide a processor's last bits."""
    return float(f"{value:.{digits}g}") + 0.0


def agree(old: tuple | np.ndarray, new: tuple | np.ndarray) -> bool:
    """Whether two computations match. Processors differ in the last bits of exp and log."""
    return np.allclose(old, new, rtol=1e-6, atol=1e-6, equal_nan=True)


def library_versions() -> dict[str, str]:
    return {"simudice-bench": __version__, "python": platform.python_version(), **_installed()}


@cache
def _installed() -> dict[str, str]:
    return {name: version(name) for name in ("gymnasium", "minari", "numba", "numpy", "scipy")}


@dataclass(frozen=True, order=True)
class Setting:
    """A dataset and how it is scored. Trials are comparable only within one setting."""

    id: str
    checksum: str
    environment: str  # the checksum of its table
    horizon: int
    protocol: int
    floor: float = field(compare=False)
    optimum: float = field(compare=False)
    behavior_return: float = field(compare=False)

    @property
    def behavior_score(self) -> float:
        return scale_return(self.behavior_return, self.floor, self.optimum)


class TrialKey(NamedTuple):
    setting: Setting
    episodes: int
    seed: int


class Outcome(NamedTuple):
    values: tuple[float, ...]  # one for each of METRICS
    error: str  # empty unless the trial failed


@dataclass(frozen=True, eq=False)
class Block:
    """One agent's trials in one setting: every size with seeds 0, 1, and so on."""

    sizes: tuple[int, ...]
    values: np.ndarray  # (sizes, seeds, metrics)
    errors: np.ndarray  # (sizes, seeds) strings

    @classmethod
    def gather(
        cls, setting: Setting, sizes: tuple[int, ...], seeds: int, found: Mapping[TrialKey, Outcome]
    ) -> "Block":
        grid = [[found[TrialKey(setting, size, seed)] for seed in range(seeds)] for size in sizes]
        values = np.array([[outcome.values for outcome in row] for row in grid], np.float64)
        return cls(sizes, values, np.array([[each.error for each in row] for row in grid], object))

    @property
    def seeds(self) -> int:
        return self.values.shape[1]

    @cached_property
    def failed(self) -> np.ndarray:
        return self.errors != ""

    def metric(self, name: str) -> np.ndarray:
        """(sizes, seeds)"""
        return self.values[:, :, METRICS.index(name)]

    def only(self, sizes: tuple[int, ...]) -> "Block":
        if sizes == self.sizes:
            return self
        rows = [self.sizes.index(size) for size in sizes]
        return Block(sizes, self.values[rows], self.errors[rows])


@dataclass(frozen=True, eq=False)
class AgentTrials:
    name: str
    identity: dict[str, Any]  # spec (None for an agent in memory), parameters and library versions
    sources: dict[str, str]  # checksums of the agent's modules
    blocks: dict[Setting, Block]
    published: bool = False

    def outcomes(self) -> Iterator[tuple[TrialKey, Outcome]]:
        for setting in sorted(self.blocks):
            block = self.blocks[setting]
            for size, values, errors in zip(block.sizes, block.values, block.errors, strict=True):
                for seed, row in enumerate(values.tolist()):
                    yield TrialKey(setting, size, seed), Outcome(tuple(row), errors[seed])

    def rows(self) -> Iterator[tuple]:
        """One tuple of COLUMNS for each trial."""
        for (setting, size, seed), (values, error) in self.outcomes():
            yield self.name, setting.id, size, seed, *values, error
