"""The global random generators, which the harness seeds so that no trial depends on the last."""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

# By id. `from random import choice` and SciPy's distributions hold one of these.
_NAMES = {
    id(vars(random)["_inst"]): "random:_inst",
    id(vars(np.random.mtrand)["_rand"]): "numpy.random.mtrand:_rand",
}


def global_generator_name(value: object) -> str | None:
    return _NAMES.get(id(value))


def seed_generators(seed: int, *, libraries: bool) -> None:
    """Python's and NumPy's; with `libraries`, also numba's and PyTorch's if they are imported."""
    random.seed(seed)
    np.random.seed(seed)
    if libraries and (torch := imported_torch()):
        torch.manual_seed(seed)
    if libraries and "numba" in sys.modules:
        from simudice_bench.harness.numba_seed import seed_numba

        seed_numba(seed)


@contextmanager
def generators_kept() -> Iterator[None]:
    """For trials in the user's own process."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        if torch := imported_torch():
            stack.callback(torch.set_rng_state, torch.get_rng_state())
        yield


def imported_torch() -> Any:
    torch = sys.modules.get("torch")
    return torch if hasattr(torch, "manual_seed") else None
