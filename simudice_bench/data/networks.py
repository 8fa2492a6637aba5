"""Give a network what it needs: observations as its inputs, a device, and fits that repeat."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from simudice_bench.errors import BenchError, check_integer
from simudice_bench.limits import MAX_NETWORK_INPUTS

if TYPE_CHECKING:
    import torch

MAX_CATEGORIES = 16


def torch_device(name: str) -> "torch.device":
    """Return the device of that name, such as "cpu" or "cuda:0", if this machine has it."""
    import torch

    try:
        return torch.zeros(1, device=torch.device(name)).add(1).cpu().to(name).device
    except (AssertionError, RuntimeError, TypeError, ImportError) as error:
        cause = str(error).splitlines()[0]
        raise BenchError(f'device={name!r} cannot be used here ({cause}). Use "cpu".') from error


@contextmanager
def seeded_torch(seed: int) -> Iterator[None]:
    """Use one thread and seed torch's and NumPy's global generators, and undo it afterwards."""
    import torch

    threads, numpy_state = torch.get_num_threads(), np.random.get_state()
    try:
        with torch.random.fork_rng(devices=[]):
            torch.set_num_threads(1)
            torch.default_generator.manual_seed(int(seed))
            np.random.seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)
        np.random.set_state(numpy_state)


def network_inputs(features: np.ndarray) -> np.ndarray:
    """Return (S, D) float32 inputs for (S, ...) observations, such as `data.features`.

    An entry that holds a few whole numbers, as MiniGrid's codes do, is a category: each value but
    its commonest gets an input of 0 or 1. Any other entry is scaled to mean 0 and deviation 1.
    """
    features = np.asarray(features)
    if features.dtype.kind not in "biuf" or not features.ndim or not features.size:
        raise BenchError(
            "A network needs an array of numbers with a row for each state, such as data.features. "
            "A dataset without observations has None there: use numpy.eye(data.n_states)."
        )
    if not np.isfinite(features).all():
        raise BenchError("The features hold NaN or infinity. Replace those values.")
    flat = features.reshape(len(features), -1)
    categories: list[int] = []
    codes, measures = [], []
    for entry, column in enumerate(np.ascontiguousarray(flat.T)):
        values, counts = np.unique(column.astype(np.float64), return_counts=True)
        if len(values) == 1 or (len(values) <= MAX_CATEGORIES and not (values % 1).any()):
            categories += [entry] * (len(values) - 1)
            codes += list(np.delete(values, counts.argmax()))
        else:
            measures.append(entry)
    width = max(1, len(categories) + len(measures))
    check_inputs_fit(len(flat), width)
    inputs = np.zeros((len(flat), width), np.float32)
    inputs[:, : len(categories)] = flat.take(categories, axis=1) == np.array(codes, flat.dtype)
    scaled = flat[:, measures].astype(np.float64)
    inputs[:, width - len(measures) :] = (scaled - scaled.mean(axis=0)) / scaled.std(axis=0)
    return inputs


def check_inputs_fit(n_states: int, width: int) -> None:
    check_integer("States x network inputs", n_states * width, 1, MAX_NETWORK_INPUTS)
