"""Read arrays with three axes, dense or sparse, without ever making them dense."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from simudice_bench.errors import BenchError, check_integer
from simudice_bench.limits import MAX_DENSE_ENTRIES, MAX_OUTCOMES, MAX_PAIRS
from simudice_bench.mdp.pandas_order import in_label_order


@dataclass(frozen=True, eq=False)
class Stack:
    shape: tuple[int, int, int]
    values: Any  # dense in that shape, or sparse with the first two axes as its rows

    def entries(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Return the three indices and the value of every entry that is not zero."""
        if isinstance(self.values, np.ndarray):
            check_integer("The size of a dense array", self.values.size, 0, MAX_DENSE_ENTRIES)
            count = np.count_nonzero(self.values)
            check_integer("The number of transitions", count, 0, MAX_OUTCOMES)
            first, second, last = np.nonzero(self.values)
        else:
            rows, last = (each.astype(np.int64) for each in self.values.nonzero())
            first, second = np.divmod(rows, self.shape[1])
        return first, second, last, self.at(first, second, last)

    def at(self, first: np.ndarray, second: np.ndarray, last: np.ndarray) -> np.ndarray:
        if isinstance(self.values, np.ndarray):
            return self.values[first, second, last].astype(np.float64)
        if not len(first):  # for which SciPy returns a sparse array
            return np.zeros(0)
        return self.values[first * self.shape[1] + second, last].astype(np.float64)


def as_numbers(name: str, given: Any) -> Any:
    """Return a NumPy array of numbers, a sparse array, or a list of sparse matrices."""
    if sparse.issparse(given):
        return given
    if isinstance(given, np.ndarray) and given.dtype == object:
        given = given.tolist()
    if isinstance(given, list | tuple):
        if any(map(sparse.issparse, given)):
            return list(given)
        given = [in_label_order(part, name) for part in given]
    given = in_label_order(given, name)
    try:
        array = np.asarray(given)
    except (TypeError, ValueError) as error:
        raise BenchError(f"{name} must be an array of numbers ({error}).") from error
    if array.dtype.kind not in "biuf":
        raise BenchError(f"{name} must be an array of numbers, not {type(given).__name__}.")
    return array


def read_stack(name: str, given: Any, layout: str) -> Stack:
    """Read three axes, a list of matrices, or those matrices one below another."""
    values = as_numbers(name, given)
    if isinstance(values, list):
        shapes = {np.shape(part) for part in values}
        if len(shapes) > 1 or len(min(shapes)) != 2:
            raise BenchError(f"The matrices of {name} must have one shape, not {sorted(shapes)}.")
        shape = (len(values), *min(shapes))
    elif values.ndim == 2 and values.shape[1] and not values.shape[0] % values.shape[1]:
        n_states, n_actions = values.shape[1], values.shape[0] // values.shape[1]
        shape = (*((n_states, n_actions) if layout == "sas" else (n_actions, n_states)), n_states)
    else:
        shape = values.shape
    if len(shape) != 3 or not all(shape):
        raise BenchError(f"{name} has shape {shape}, which does not give three axes.")
    if isinstance(values, np.ndarray):
        return Stack(shape, values.reshape(shape))
    parts = values if isinstance(values, list) else [values]
    check_integer(f"States x actions of {name}", shape[0] * shape[1], 1, MAX_PAIRS)
    check_integer(f"The number of {name}", sum(part.size for part in parts), 0, MAX_OUTCOMES)
    blocks = [sparse.coo_array(part).reshape((-1, shape[2])) for part in parts]
    return Stack(shape, sparse.csr_array(sparse.vstack(blocks)))
