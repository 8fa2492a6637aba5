"""Sparse linear systems that, unlike an occupancy's, need not be diagonally dominant."""

from typing import Any

import numpy as np

from simudice_bench.errors import BenchError

LARGEST_DIRECT = 1_000  # unknowns, or else bandwidth; past it, the factors can fill in
ROUNDING = 1e-12
RIDGE = 1e-13  # makes the normal equations of a singular matrix solvable
MAX_PIVOTS = 10_000


def solve(matrix: Any, target: np.ndarray) -> np.ndarray | None:
    """The x with `matrix @ x = target`, or None if the matrix is singular."""
    from scipy.sparse.linalg import lgmres, splu  # slow to import

    if len(target) > LARGEST_DIRECT and _bandwidth(matrix) > LARGEST_DIRECT:
        solution, failed = lgmres(matrix, target, rtol=ROUNDING, maxiter=200)
        if not failed:
            return solution
    try:
        return splu(matrix.tocsc()).solve(target)
    except RuntimeError:
        return None


def _bandwidth(matrix: Any) -> int:
    """After reordering. It is small on a map, where iterating is slow and factoring is fast."""
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    places, entries = reverse_cuthill_mckee(abs(matrix).tocsr()).argsort(), matrix.tocoo()
    return int(abs(places[entries.row] - places[entries.col]).max(initial=0))


def solve_least_squares(matrix: Any, target: np.ndarray) -> np.ndarray:
    """The shortest x that minimises |matrix @ x - target|."""
    from scipy.sparse.linalg import lsqr

    return lsqr(matrix, target, atol=ROUNDING, btol=ROUNDING, iter_lim=100 * len(target))[0]


def solve_nonnegative(matrix: Any, target: np.ndarray) -> np.ndarray:
    """The x >= 0 that minimises |matrix @ x - target|, by block principal pivoting."""
    from scipy.sparse import eye_array

    x = solve(matrix, target)
    if x is not None and x.min() >= -ROUNDING:
        return x.clip(min=0)
    size = len(target)
    gram, pull = (matrix.T @ matrix + RIDGE * eye_array(size)).tocsc(), matrix.T @ target
    free = np.ones(size, bool) if x is None else x > 0
    fewest, patience = size + 1, 0
    for _ in range(MAX_PIVOTS):
        x = np.zeros(size)
        if free.any():
            x[free] = solve(gram[:, free][free], pull[free])
        wrong = np.flatnonzero(np.where(free, x, gram @ x - pull) < -ROUNDING)
        if not len(wrong):
            return x.clip(min=0)
        fewest, patience = (len(wrong), 10) if len(wrong) < fewest else (fewest, patience - 1)
        # Swapping them all is fast but can cycle; swapping only the last cannot.
        free[wrong if patience > 0 else wrong[-1]] ^= True
    raise BenchError("The non-negative state ratios did not settle. Use dualdice on this data.")
