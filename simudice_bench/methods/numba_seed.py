"""Compiled code has two global generators of its own, which only compiled code can seed."""

import random

import numpy as np

from simudice_bench.compilation import compiled


@compiled
def seed_numba(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
