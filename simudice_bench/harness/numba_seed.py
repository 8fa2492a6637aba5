"""Compiled code has a global generator of its own, which only compiled code can seed."""

import numpy as np

from simudice_bench.compilation import compiled


@compiled
def seed_numba(seed: int) -> None:
    np.random.seed(seed)
