"""A user's method may draw from a library's global generator, so those are seeded for it."""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np


def seed_global_generators(seed: int) -> None:
    """Seed Python's and NumPy's, and PyTorch's and numba's if they are imported."""
    random.seed(seed)
    np.random.seed(seed)
    _seed_torch(seed)
    _seed_numba(seed)


@contextmanager
def generators_set_aside(seed: int) -> Iterator[None]:
    """Let a late import draw the same numbers in any trial, and take none from that trial.

    `seed` is the trial's, for a library that the import brings in.
    """
    with ExitStack() as afterwards:
        afterwards.callback(random.setstate, random.getstate())
        afterwards.callback(np.random.set_state, np.random.get_state())
        random.seed(0)
        np.random.seed(0)
        if generator := getattr(sys.modules.get("torch"), "default_generator", None):
            afterwards.callback(generator.set_state, generator.get_state())
            generator.manual_seed(0)
        else:
            afterwards.callback(_seed_torch, seed)
        if not _has_numba():
            afterwards.callback(_seed_numba, seed)
        yield


def _seed_torch(seed: int) -> None:
    if hasattr(sys.modules.get("torch"), "manual_seed"):
        sys.modules["torch"].manual_seed(seed)


def _has_numba() -> bool:
    """Python lists a module as soon as its import begins."""
    return hasattr(sys.modules.get("numba"), "njit")


def _seed_numba(seed: int) -> None:
    if _has_numba():
        from simudice_bench.methods.numba_seed import seed_numba

        seed_numba(seed)
