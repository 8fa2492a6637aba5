"""The nearest answers to x = source + `chain.step(x)`, where the solver's own will not do."""

import numpy as np

from simudice_bench.errors import BenchError
from simudice_bench.mdp.chain import Chain
from simudice_bench.mdp.solver import SingularError, solve, solve_factorised, system_matrix

ROUNDING = 1e-12
RIDGE = 1e-13  # makes the normal equations of a singular matrix solvable
MAX_PIVOTS = 10_000


def solve_least_squares(chain: Chain, source: np.ndarray) -> np.ndarray:
    """Find the shortest x that minimises |x - chain.step(x) - source|."""
    from scipy.sparse.linalg import lsqr  # It is slow to import.

    matrix = system_matrix(chain)
    return lsqr(matrix, source, atol=ROUNDING, btol=ROUNDING, iter_lim=100 * len(source))[0]


def solve_nonnegative(chain: Chain, source: np.ndarray) -> np.ndarray:
    """Find the x >= 0 that minimises |x - chain.step(x) - source|, by block principal pivoting."""
    size = len(source)
    try:
        x = solve(chain, source)
    except SingularError:
        free = np.ones(size, bool)
    else:
        if x.min() >= -ROUNDING * abs(x).max():
            return x.clip(min=0)
        free = x > 0
    from scipy.sparse import eye_array

    matrix = system_matrix(chain)
    gram, pull = (matrix.T @ matrix + RIDGE * eye_array(size)).tocsc(), matrix.T @ source
    fewest, patience = size + 1, 0
    for _ in range(MAX_PIVOTS):
        x = np.zeros(size)
        if free.any():
            x[free] = solve_factorised(gram[:, free][free], pull[free])
        wrong = np.flatnonzero(np.where(free, x, gram @ x - pull) < -ROUNDING)
        if not len(wrong):
            return x.clip(min=0)
        fewest, patience = (len(wrong), 10) if len(wrong) < fewest else (fewest, patience - 1)
        # Swapping them all is fast but can cycle; swapping only the last cannot.
        free[wrong if patience > 0 else wrong[-1]] ^= True
    raise BenchError("The non-negative state ratios did not settle. Use dualdice on this data.")
