"""Draw random numbers with `Generator.random` alone, the one method that NumPy keeps stable."""

from typing import Any

import numpy as np

Shape = int | tuple[int, ...] | None


def between(rng: np.random.Generator, low: float, high: float, shape: Shape = None) -> Any:
    """Draw uniform numbers from `low` to `high`."""
    return low + (high - low) * rng.random(shape)


def below(rng: np.random.Generator, stop: Any, shape: Shape = None) -> Any:
    """Draw uniform whole numbers from 0 to `stop` - 1."""
    return np.asarray(stop * rng.random(shape)).astype(np.int64)


def permutations(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Draw uniform permutations along the last axis."""
    return rng.random(shape).argsort(kind="stable")


def distributions(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Draw uniform distributions along the last axis: Dirichlet(1, ..., 1)."""
    cuts = np.sort(rng.random((*shape[:-1], shape[-1] - 1)))
    return np.diff(cuts, prepend=0.0, append=1.0)


def normalised(weights: np.ndarray) -> np.ndarray:
    """Make the last axis sum to 1. Unlike `sum`, `cumsum` fixes the order of additions."""
    return weights / weights.cumsum(axis=-1)[..., -1:]
