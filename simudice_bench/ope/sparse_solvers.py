"""Sparse systems x = target + W x, which need not be diagonally dominant.

SciPy spends longer setting one up than a whole estimate may take, so a compiled iteration goes
first. SciPy takes over wherever its answer fails the check.
"""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from simudice_bench.compilation import compiled
from simudice_bench.errors import BenchError

LARGEST_DENSE = 24  # unknowns
ROUNDING = 1e-12
RESIDUAL = 1e-14  # as a share of the solution's size
MAX_ITERATIONS = 1_000
RIDGE = 1e-13  # makes the normal equations of a singular matrix solvable
MAX_PIVOTS = 10_000


class SingularError(BenchError):
    """The system has no single solution."""


class Links(NamedTuple):
    """The entries of W, without repeats."""

    rows: np.ndarray
    columns: np.ndarray
    weights: np.ndarray

    @classmethod
    def merged(cls, rows: np.ndarray, columns: np.ndarray, weights: np.ndarray) -> "Links":
        """Without zeros or repeats. `rows` must be in order."""
        return cls(*_merge(rows, columns, weights, int(columns.max()) + 1))

    @property
    def reversed(self) -> "Links":
        return Links(self.columns, self.rows, self.weights)

    def matrix(self, size: int) -> Any:
        """I - W, for SciPy."""
        from scipy.sparse import csc_array  # slow to import

        diagonal = np.arange(size, dtype=np.uint64)
        places = np.append(self.rows, diagonal), np.append(self.columns, diagonal)
        return csc_array((np.append(-self.weights, np.ones(size)), places), shape=(size, size))


def solve(links: Links, target: np.ndarray) -> np.ndarray:
    """The x with x = target + W x."""
    if (size := len(target)) <= LARGEST_DENSE:
        matrix = np.eye(size)
        matrix[links.rows, links.columns] -= links.weights
        with suppress(np.linalg.LinAlgError):
            return np.linalg.solve(matrix, target)
    solution, converged = _bicgstab(tuple(links), target)
    return solution if converged else _factorised(links.matrix(size), target)


def solve_least_squares(links: Links, target: np.ndarray) -> np.ndarray:
    """The shortest x that minimises |x - W x - target|."""
    from scipy.sparse.linalg import lsqr

    matrix = links.matrix(len(target))
    return lsqr(matrix, target, atol=ROUNDING, btol=ROUNDING, iter_lim=100 * len(target))[0]


def solve_nonnegative(links: Links, target: np.ndarray) -> np.ndarray:
    """The x >= 0 that minimises |x - W x - target|, by block principal pivoting."""
    size = len(target)
    try:
        x = solve(links, target)
    except SingularError:
        free = np.ones(size, bool)
    else:
        if x.min() >= -ROUNDING * abs(x).max():
            return x.clip(min=0)
        free = x > 0
    from scipy.sparse import eye_array

    matrix = links.matrix(size)
    gram, pull = (matrix.T @ matrix + RIDGE * eye_array(size)).tocsc(), matrix.T @ target
    fewest, patience = size + 1, 0
    for _ in range(MAX_PIVOTS):
        x = np.zeros(size)
        if free.any():
            x[free] = _factorised(_block(gram, free), pull[free])
        wrong = np.flatnonzero(np.where(free, x, gram @ x - pull) < -ROUNDING)
        if not len(wrong):
            return x.clip(min=0)
        fewest, patience = (len(wrong), 10) if len(wrong) < fewest else (fewest, patience - 1)
        # Swapping them all is fast but can cycle; swapping only the last cannot.
        free[wrong if patience > 0 else wrong[-1]] ^= True
    raise BenchError("The non-negative state ratios did not settle. Use dualdice on this data.")


def _block(matrix: Any, kept: np.ndarray) -> Any:
    """The rows and columns of a CSC matrix that are `kept`. SciPy's slicing outlasts the solve."""
    entries = kept[matrix.indices] & kept.repeat(np.diff(matrix.indptr))
    bounds = np.append(0, entries.cumsum())[matrix.indptr][np.append(kept, True)]
    rows, size = (kept.cumsum() - 1)[matrix.indices[entries]], len(bounds) - 1
    return type(matrix)((matrix.data[entries], rows, bounds), shape=(size, size))


def _factorised(matrix: Any, target: np.ndarray) -> np.ndarray:
    from scipy.sparse.linalg import splu

    try:
        return splu(matrix.tocsc()).solve(target)
    except RuntimeError:
        raise SingularError("The flow equations have no single solution. Lower gamma.") from None


@compiled
def _merge(rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, width: int) -> tuple:
    slots = np.zeros(width, np.int64)
    new_rows, new_columns, sums = np.empty_like(rows), np.empty_like(rows), np.zeros(len(rows))
    used = 0
    for k in range(len(rows)):
        if weights[k] == 0.0:
            continue
        slot = slots[columns[k]] - 1
        if slot < 0 or new_rows[slot] != rows[k]:
            slot, used = used, used + 1
            new_rows[slot], new_columns[slot], slots[columns[k]] = rows[k], columns[k], used
        sums[slot] += weights[k]
    return new_rows[:used], new_columns[:used], sums[:used]


@compiled
def _bicgstab(links: tuple, target: np.ndarray) -> tuple:
    """Van der Vorst's method. It starts again from the true residual whenever it stops."""
    n = len(target)
    x, residual, shadow = np.zeros(n), np.zeros(n), np.zeros(n)
    direction, image, smoothed = np.zeros(n), np.zeros(n), np.zeros(n)
    iterations, size = 0, 0.0
    while iterations < MAX_ITERATIONS:
        _apply(links, x, image)
        for i in range(n):
            direction[i] = residual[i] = target[i] - image[i]
            # The usual shadow is the residual, which a path without loops soon leaves behind.
            shadow[i] = 0.5 + ((i + iterations) ** 2 * 0.6180339887498949) % 1.0
        if _dot(residual, residual) <= (10 * RESIDUAL) ** 2 * size:
            return x, size * RESIDUAL**2 <= ROUNDING * _dot(target, target)
        rho = _dot(shadow, residual)
        while iterations < MAX_ITERATIONS:
            iterations += 1
            _apply(links, direction, image)
            alpha = rho / _dot(shadow, image)
            if not abs(alpha) < np.inf:
                break
            for i in range(n):
                residual[i] -= alpha * image[i]
            _apply(links, residual, smoothed)
            along = length = 0.0
            for i in range(n):
                along, length = along + smoothed[i] * residual[i], length + smoothed[i] ** 2
            omega = along / (length + 1e-300)
            size = left = following = 0.0
            for i in range(n):
                x[i] += alpha * direction[i] + omega * residual[i]
                residual[i] -= omega * smoothed[i]
                size, left = size + x[i] ** 2, left + residual[i] ** 2
                following += shadow[i] * residual[i]
            if left <= RESIDUAL**2 * size or omega == 0.0 or following == 0.0:
                break
            beta, rho = following / rho * alpha / omega, following
            for i in range(n):
                direction[i] = residual[i] + beta * (direction[i] - omega * image[i])
    return x, False


@compiled
def _apply(links: tuple, x: np.ndarray, image: np.ndarray) -> None:
    rows, columns, weights = links
    for i in range(len(x)):
        image[i] = x[i]
    for k in range(len(rows)):
        image[rows[k]] -= weights[k] * x[columns[k]]


@compiled
def _dot(one: np.ndarray, other: np.ndarray) -> float:
    total = 0.0
    for i in range(len(one)):
        total += one[i] * other[i]
    return total
