"""Reading a pandas object by its labels, which NumPy would ignore."""

import re
from typing import Any

import numpy as np

from simudice_bench.errors import BenchError


def in_label_order(values: Any, name: str) -> Any:
    """Sort a Series or DataFrame by its numbered labels into an array. Leave anything else."""
    if not hasattr(values, "iloc"):
        return values
    array = values.to_numpy()
    if array.dtype == object:  # pandas' nullable numbers
        array = np.array(array.tolist())
    for axis, labels in enumerate(values.axes):
        order = _order(labels)
        if order is not None:
            array = array.take(order, axis)
        elif axis == 0 or labels.dtype.kind in "iuf":  # columns may have names, such as "left"
            raise BenchError(
                f"The {('index', 'columns')[axis]} of {name} must count up without a gap or a "
                f"repeat, in any order, not {', '.join(map(repr, labels[:5].tolist()))} and so on. "
                "If the order is already right, pass `.to_numpy()`."
            )
    return array


def _order(labels: Any) -> np.ndarray | None:
    """Find the order that sorts labels such as 3, "3" or "state_3", if they are consecutive."""
    numbers = np.asarray(labels)
    if numbers.dtype.kind not in "iuf":
        found = [re.fullmatch(r"\D*?(-?\d{1,15})", str(label)) for label in labels]
        numbers = np.array([int(match[1]) if match else np.nan for match in found])
    order = numbers.argsort()
    return order if (np.diff(numbers[order]) == 1).all() else None
