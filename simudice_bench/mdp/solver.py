"""The linear solver: x = source + `chain.step(x)`.

A general sparse solver spends longer setting up than a whole SimuDICE iteration may take. The
states that the source reaches fall into strongly connected components, mostly tiny, so the system
is solved one component at a time, in the order of the flow. A small component is eliminated, and a
large one is iterated on. SciPy takes over a component on which both fail.
benchmarks/speed/library_speed.py times this against NumPy and SciPy.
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
    work, side = np.zeros((8, len(source) + 1), np.int64), min(len(source), LARGEST_DENSE)
    states, ends, places = work[0], work[1], work[2]
    left = _find_components(chain.bounds, chain.targets, source, states, ends, work[3:])
    solution, inflow, system = np.zeros(len(source)), source.copy(), np.empty((side, side + 1))
    while left := _eliminate(*chain, states, ends, left, places, system, inflow, solution):
        members = np.sort(states[ends[left - 1] : ends[left]])
        solution[members] = _solve_large(chain, members, inflow)
        left -= 1
    return solution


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


def _solve_large(chain: Chain, members: np.ndarray, inflow: np.ndarray) -> np.ndarray:
    """Solve one component by iteration, and add what leaves it to `inflow`."""
    firsts, lasts = chain.bounds.view(np.int64)[[members, members + 1]]
    origins = np.arange(len(members)).repeat(lasts - firsts)
    links = np.arange(len(origins)) + (lasts - (lasts - firsts).cumsum())[origins]
    targets, weights = chain.targets[links], chain.weights[links]
    numbers = np.zeros(len(inflow), np.uint64)
    numbers[members] = np.arange(1, len(members) + 1)
    inside = numbers[targets] > 0
    bounds = np.searchsorted(origins[inside], np.arange(len(members) + 1)).view(np.uint64)
    found = _iterate(Chain(bounds, numbers[targets[inside]] - 1, weights[inside]), inflow[members])
    np.add.at(inflow, targets, weights * found[origins])
    return found


def _iterate(chain: Chain, source: np.ndarray) -> np.ndarray:
    """Correct the solution until every state is in balance, however little flows through it.

    One run leaves noise in the rarely reached states, which ratios of occupancies would magnify.
    """
    solution, residual = np.zeros(len(source)), source
    for _ in range(MAX_RESTARTS):
        if (scale := np.abs(residual).max()) < NEGLIGIBLE:
            return solution
        work = np.zeros((5, len(source)))
        if not _bicgstab(chain.origins, chain.targets, chain.weights, residual / scale, work):
            break
        solution += scale * work[0]
        if not (norm := np.linalg.norm(solution)) <= MAX_GROWTH * np.linalg.norm(source):
            break
        residual = source + chain.step(solution) - solution
        through = np.abs(source) + chain.step(np.abs(solution))
        residual[np.abs(residual) <= np.minimum(LOCAL_RESIDUAL * through, 10 * RESIDUAL * norm)] = 0
    return solve_factorised(system_matrix(chain), source)


@compiled
def _find_components(
    bounds: np.ndarray,
    targets: np.ndarray,
    source: np.ndarray,
    states: np.ndarray,
    ends: np.ndarray,
    work: np.ndarray,
) -> int:
    """Run Tarjan's algorithm on the states that `source` reaches, and count the components.

    Component c is `states[ends[c]:ends[c + 1]]`, and those downstream come first.
    """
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
                    low[member] = len(low)  # A placed state no longer lowers another.
                n_components += 1
                ends[n_components] = n_placed
    return n_components


@compiled
def _eliminate(
    bounds: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    states: np.ndarray,
    ends: np.ndarray,
    left: int,
    places: np.ndarray,
    system: np.ndarray,
    inflow: np.ndarray,
    solution: np.ndarray,
) -> int:
    """Solve the `left` components from upstream on; return how many are left at one that fails.

    `places` is 1 + each member's row in `system`, whose column `size` is the right side.
    """
    while left:
        members = states[ends[left - 1] : ends[left]]
        size = len(members)
        if size > LARGEST_DENSE:
            return left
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
                return left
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
        left -= 1
    return 0


@compiled
def _bicgstab(
    origins: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    residual: np.ndarray,
    work: np.ndarray,
) -> bool:
    """Run van der Vorst's method into `work[0]`; say whether it stopped before its limit."""
    x, shadow, direction, image, smoothed = work[0], work[1], work[2], work[3], work[4]
    n, rho = len(x), 0.0
    for i in range(n):
        # The usual shadow is the residual, which a path without loops soon leaves behind.
        direction[i], shadow[i] = residual[i], 0.5 + (i * i * 0.6180339887498949) % 1.0
        rho += shadow[i] * residual[i]
    for _ in range(MAX_ITERATIONS):
        alpha = rho / _apply(origins, targets, weights, direction, image, shadow)
        if not abs(alpha) < np.inf:
            return True
        for i in range(n):
            residual[i] -= alpha * image[i]
        along, length = _apply(origins, targets, weights, residual, smoothed, residual), 1e-300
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
def _apply(
    origins: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    x: np.ndarray,
    image: np.ndarray,
    other: np.ndarray,
) -> float:
    """Write (I - W) x into `image`, and return its dot product with `other`."""
    for i in range(len(x)):
        image[i] = x[i]
    for k in range(len(origins)):
        image[targets[k]] -= weights[k] * x[origins[k]]
    total = 0.0
    for i in range(len(x)):
        total += image[i] * other[i]
    return total
