"""The linear solver: x = source + `chain.step(x)`.

A general sparse solver spends longer setting up than a whole SimuDICE iteration may take. The
states that the source reaches fall into strongly connected components, mostly tiny, so they are
eliminated one at a time, in the order of the flow. A system with a large component is iterated on,
and SciPy takes over where that fails. benchmarks/speed/library_speed.py times this against SciPy.
"""

from typing import Any

import numpy as np

from simudice_bench.compilation import compiled
from simudice_bench.errors import BenchError
from simudice_bench.mdp.chain import NEGLIGIBLE, Chain

LARGEST_DENSE = 160  # states in a component that is eliminated
SMALLEST_PIVOT = 1e-6  # A smaller one could cost more than six digits.
MAX_ITERATIONS, MAX_RESTARTS = 1_000, 30
RESIDUAL = 1e-14  # where iteration stops, as a share of the solution's norm
LOCAL_RESIDUAL = 1e-9  # the most that a state may keep, as a share of the flow through it
MAX_GROWTH = 1e8  # of the solution over the source; beyond it, the system may be singular


class SingularError(BenchError):
    """The system has no single solution."""


def solve(chain: Chain, source: np.ndarray) -> np.ndarray:
    """Find the (S,) x with x = source + `chain.step(x)`. A state's weights may sum to over 1."""
    size, side = len(source), min(len(source), LARGEST_DENSE)
    components = np.zeros(size, np.int64), np.zeros(size + 1, np.int64)
    count = _find_components(chain, source, components, np.zeros((5, size), np.int64))
    solution = np.zeros(size)
    work = np.zeros(size, np.int64), np.empty((side, side + 1)), source.copy()
    is_solved = _eliminate(chain, components, count, work, solution)
    return solution if is_solved else _iterate(chain, source)


def solve_factorised(matrix: Any, right_side: np.ndarray) -> np.ndarray:
    """Solve a system that is given as a SciPy matrix, by its LU factors."""
    from scipy.sparse.linalg import splu

    try:
        return splu(matrix.tocsc()).solve(right_side)
    except RuntimeError:
        raise SingularError("The flow equations have no single solution. Lower gamma.") from None


def system_matrix(chain: Chain) -> Any:
    """Make SciPy's sparse matrix I - W, for which `solve` finds x with (I - W) x = source."""
    from scipy.sparse import eye_array

    return eye_array(chain.n_states, format="csc") - chain.matrix()


def _iterate(chain: Chain, source: np.ndarray) -> np.ndarray:
    """Correct the solution until every state is in balance, however little flows through it.

    One run leaves noise in the rarely reached states, which ratios of occupancies would magnify.
    """
    links = chain.origins, chain.targets, chain.weights
    solution, residual = np.zeros(len(source)), source
    for _ in range(MAX_RESTARTS):
        if (scale := np.abs(residual).max()) < NEGLIGIBLE:
            return solution
        work = np.zeros((5, len(source)))
        if not _bicgstab(links, residual / scale, work):
            break
        solution += scale * work[0]
        largest = np.abs(solution).max()
        if not largest <= MAX_GROWTH * np.abs(source).max():
            break
        residual = source + chain.step(solution) - solution
        through = np.abs(source) + chain.step(np.abs(solution))
        allowed = np.minimum(LOCAL_RESIDUAL * through, 10 * RESIDUAL * largest)
        residual[np.abs(residual) <= allowed] = 0
    return solve_factorised(system_matrix(chain), source)


@compiled
def _find_components(chain: Chain, source: np.ndarray, components: tuple, work: np.ndarray) -> int:
    """Run Tarjan's algorithm on the states that `source` reaches, and count the components.

    Component c is `states[ends[c]:ends[c + 1]]`, and those downstream come first.
    """
    bounds, targets, _ = chain
    states, ends = components
    found, low, cursor, pending, path = work[0], work[1], work[2], work[3], work[4]
    clock = n_pending = n_placed = n_components = 0
    for root in range(len(source)):
        if source[root] == 0.0 or found[root]:
            continue
        path[0], depth = root, 0
        while depth >= 0:
            state = path[depth]
            if not found[state]:
                clock += 1
                found[state] = low[state] = clock
                cursor[state] = bounds[state]
                pending[n_pending] = state
                n_pending += 1
            if cursor[state] < np.int64(bounds[state + 1]):
                target = targets[cursor[state]]
                if not found[target]:
                    depth += 1
                    path[depth] = target
                    continue
                if low[target] < low[state]:
                    low[state] = low[target]
                cursor[state] += 1
                continue
            depth -= 1
            if low[state] == found[state]:
                member = -1
                while member != state:
                    n_pending -= 1
                    member = states[n_placed] = pending[n_pending]
                    n_placed += 1
                    low[member] = len(low) + 1  # A placed state no longer lowers another.
                n_components += 1
                ends[n_components] = n_placed
    return n_components


@compiled
def _eliminate(
    chain: Chain, components: tuple, count: int, work: tuple, solution: np.ndarray
) -> bool:
    """Solve the components by Gaussian elimination, from upstream on; say whether all allowed it.

    `places` is 1 + each member's row in `system`, whose column `size` is the right side.
    """
    bounds, targets, weights = chain
    states, ends = components
    places, system, inflow = work
    for component in range(count - 1, -1, -1):
        members = states[ends[component] : ends[component + 1]]
        size = len(members)
        if size > LARGEST_DENSE:
            return False
        for i in range(size):
            places[members[i]] = i + 1
            for j in range(size):
                system[i, j] = 0.0
            system[i, i], system[i, size] = 1.0, inflow[members[i]]
        for j in range(size):
            for k in range(bounds[members[j]], bounds[members[j] + 1]):
                if places[targets[k]]:
                    system[places[targets[k]] - 1, j] -= weights[k]
        for i in range(size):
            places[members[i]] = 0
        for pivot in range(size):
            if not abs(system[pivot, pivot]) > SMALLEST_PIVOT:
                return False
            for i in range(pivot + 1, size):
                if system[i, pivot] != 0.0:
                    factor = system[i, pivot] / system[pivot, pivot]
                    for j in range(np.uint64(pivot + 1), np.uint64(size + 1)):
                        system[i, j] -= factor * system[pivot, j]
        for i in range(size - 1, -1, -1):
            value = system[i, size]
            for j in range(i + 1, size):
                value -= system[i, j] * system[j, size]
            system[i, size] = solution[members[i]] = value / system[i, i]
        for i in range(size):
            for k in range(bounds[members[i]], bounds[members[i] + 1]):
                inflow[targets[k]] += weights[k] * system[i, size]
    return True


@compiled
def _bicgstab(links: tuple, residual: np.ndarray, work: np.ndarray) -> bool:
    """Run van der Vorst's method into `work[0]`; say whether it stopped before its limit."""
    x, shadow, direction, image, smoothed = work[0], work[1], work[2], work[3], work[4]
    n, rho = len(x), 0.0
    for i in range(n):
        # The usual shadow is the residual, which a path without loops soon leaves behind.
        direction[i], shadow[i] = residual[i], 0.5 + (i * i * 0.6180339887498949) % 1.0
        rho += shadow[i] * residual[i]
    for _ in range(MAX_ITERATIONS):
        alpha = rho / _apply(links, direction, image, shadow)
        if not abs(alpha) < np.inf:
            return True
        for i in range(n):
            residual[i] -= alpha * image[i]
        along, length = _apply(links, residual, smoothed, residual), 1e-300
        for i in range(n):
            length += smoothed[i] * smoothed[i]
        omega = along / length
        size = left = following = 0.0
        for i in range(n):
            x[i] += alpha * direction[i] + omega * residual[i]
            residual[i] -= omega * smoothed[i]
            size, left = size + x[i] * x[i], left + residual[i] * residual[i]
            following += shadow[i] * residual[i]
        if left <= RESIDUAL * RESIDUAL * size or omega == 0.0 or following == 0.0:
            return True
        beta, rho = following / rho * alpha / omega, following
        for i in range(n):
            direction[i] = residual[i] + beta * (direction[i] - omega * image[i])
    return False


@compiled
def _apply(links: tuple, x: np.ndarray, image: np.ndarray, other: np.ndarray) -> float:
    """Write (I - W) x into `image`, and return its dot product with `other`."""
    origins, targets, weights = links
    for i in range(len(x)):
        image[i] = x[i]
    for k in range(len(origins)):
        image[targets[k]] -= weights[k] * x[origins[k]]
    total = 0.0
    for i in range(len(x)):
        total += image[i] * other[i]
    return total
