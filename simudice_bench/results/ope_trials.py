"""The off-policy evaluation track's protocol, and its trials in memory."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

# Goes up with any change to the targets, gamma, or what a trial draws or measures.
PROTOCOL = 1
GAMMA = 0.95  # so that what 100-step episodes cut off is negligible for importance sampling
SIZES = (5, 20, 100, 500)
SEEDS = 5

TARGET_EPSILONS = (0.0, 0.2, 0.5, 1.0)  # on the behaviour's table
TARGET_CHECKPOINTS = (30, 300, 1_000)  # episodes of training behind the under-trained tables
TARGETS = (
    *(f"epsilon-{epsilon:g}" for epsilon in TARGET_EPSILONS),
    *(f"trained-{episodes}" for episodes in TARGET_CHECKPOINTS),
)

# The minimax solver is also stopped early, at the largest size, to trace its error in training.
TRAINING_POWERS = (2.0, 1.5)
TRAINING_PASSES = (1, 3, 10, 30, 100, 300, 1_000)
TRAINING_SEEDS = 1

METRICS = ("true_value", "value", "ratio_error", "uncovered", "effective_sample_size")
COLUMNS = ("dataset", "episodes", "seed", "target", *METRICS, "error")


class Source(NamedTuple):
    """A dataset, with the checksums of all that its trials depend on."""

    id: str
    checksum: str
    environment: str
    policies: str  # the behaviour and the targets


@dataclass(frozen=True)
class Grid:
    """Estimators are ranked together only on the same grid."""

    datasets: tuple[Source, ...]
    sizes: tuple[int, ...]
    seeds: int
    protocol: int = PROTOCOL

    @property
    def shape(self) -> tuple[int, int, int, int]:
        return len(self.datasets), len(self.sizes), self.seeds, len(TARGETS)

    @property
    def for_training(self) -> "Grid":
        return replace(self, sizes=self.sizes[-1:], seeds=min(self.seeds, TRAINING_SEEDS))

    def keys(self) -> Iterator[tuple[str, int, int, str]]:
        ids = [source.id for source in self.datasets]
        return product(ids, self.sizes, range(self.seeds), TARGETS)


@dataclass(frozen=True, eq=False)
class EstimatorTrials:
    name: str
    identity: dict[str, Any]  # spec (None for an estimator in memory), parameters and versions
    grid: Grid
    values: np.ndarray  # (datasets, sizes, seeds, targets, metrics); NaN where there is none
    errors: np.ndarray  # (datasets, sizes, seeds, targets) strings, empty unless the trial failed
    published: bool = False

    def metric(self, name: str) -> np.ndarray:
        """(datasets, sizes, seeds, targets)"""
        return self.values[..., METRICS.index(name)]

    def on(self, grid: Grid) -> "EstimatorTrials | None":
        """The trials of `grid` alone, if these include them all."""
        own = self.grid
        included = set(grid.datasets) <= set(own.datasets) and set(grid.sizes) <= set(own.sizes)
        if not included or grid.seeds > own.seeds or grid.protocol != own.protocol:
            return None
        places = np.ix_(
            [own.datasets.index(source) for source in grid.datasets],
            [own.sizes.index(size) for size in grid.sizes],
            range(grid.seeds),
        )
        return replace(self, grid=grid, values=self.values[places], errors=self.errors[places])

    def rows(self) -> Iterator[tuple]:
        """One tuple of COLUMNS for each trial."""
        values = self.values.reshape(-1, len(METRICS)).tolist()
        for key, numbers, error in zip(self.grid.keys(), values, self.errors.ravel(), strict=True):
            yield *key, *numbers, error
