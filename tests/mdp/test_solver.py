"""The linear solver, against dense solves and closed forms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls
from scipy.sparse import csr_array, diags_array

from simudice_bench.mdp.chain import Chain
from simudice_bench.mdp.solver import SingularError, solve
from simudice_bench.ope.least_squares import solve_nonnegative


def chain_of(moves):
    """`moves[s, t]` is the weight of going from s to t."""
    rows = csr_array(moves)
    return Chain(rows.indptr.astype(np.uint64), rows.indices.astype(np.uint64), rows.data)


def ring(size, onward, back=0.0):
    steps = np.roll(np.eye(size), 1, axis=1)
    return onward * steps + back * steps.T


@given(
    seed=st.integers(0, 1_000),
    size=st.integers(1, 80) | st.integers(200, 300),
    branching=st.integers(1, 3),
    gamma=st.sampled_from([0.5, 0.9999, 1 - 1e-7, 1.3, 3.1]),
)
def test_both_directions_match_a_dense_solve(seed, size, branching, gamma):
    rng = np.random.default_rng(seed)
    moves = gamma * np.eye(size)[rng.integers(size, size=(branching, size))].mean(axis=0)
    source = rng.normal(size=size) * (rng.random(size) < 0.3)
    for chain, matrix in (chain_of(moves), moves.T), (chain_of(moves).reversed(), moves):
        exact = np.linalg.solve(np.eye(size) - matrix, source)
        assert solve(chain, source) == pytest.approx(exact, abs=1e-6 * abs(exact).max())


def test_a_pivot_of_zero_does_not_make_a_system_singular():
    moves = np.array([[1.0, 2.0], [4.0, 1.0]])
    assert solve(chain_of(moves), np.array([1.0, 3.0])) == pytest.approx([-1.5, -0.25])


@pytest.mark.parametrize("size", [1, 5, 400])
def test_a_flow_that_never_fades_is_refused(size):
    with pytest.raises(SingularError):
        solve(chain_of(ring(size, 1.0)), np.eye(size)[0])


def test_a_long_corridor():
    moves = diags_array(np.full(4_999, 0.999), offsets=1)
    assert solve(chain_of(moves), np.eye(1, 5_000)[0]) == pytest.approx(0.999 ** np.arange(5_000))


def test_a_ring_too_long_to_iterate_round():
    expected = 0.999 ** np.arange(3_000) / (1 - 0.999**3_000)
    assert solve(chain_of(ring(3_000, 0.999)), np.eye(1, 3_000)[0]) == pytest.approx(expected)


def test_rarely_reached_states_of_a_large_component_keep_their_digits():
    # Visits halve with each step from the start, either way round: 1 = 0.4 * (2 + 1 / 2).
    steps = np.arange(400)
    expected = (0.5**steps + 0.5 ** (400 - steps)) / 0.6
    found = solve(chain_of(ring(400, 0.4, 0.4)), np.eye(400)[0])
    np.testing.assert_allclose(found, expected, rtol=1e-6)


@given(seed=st.integers(0, 1000), size=st.integers(1, 30))
def test_the_nonnegative_solver_matches_scipy(seed, size):
    rng = np.random.default_rng(seed)
    moves = 2 * rng.random((size, size)) * (rng.random((size, size)) < 2 / size)
    matrix, source = np.eye(size) - moves.T, rng.random(size) * (rng.random(size) < 0.5)
    x = solve_nonnegative(chain_of(moves), source)
    assert x.min() >= 0
    assert np.linalg.norm(matrix @ x - source) == pytest.approx(nnls(matrix, source)[1], abs=1e-7)
