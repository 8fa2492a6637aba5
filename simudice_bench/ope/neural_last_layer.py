"""The saddle point of `neural.py` in the networks' last layers, by linear algebra.

Nu and zeta share their hidden layers, and have a last layer for each action and time. The objective
is then linear in nu's last layer. Its gradient there vanishes when zeta's weight and the weight
that the policy's flow brings agree on every hidden unit, which is a linear system for zeta's.
"""

from collections.abc import Iterable, Iterator
from itertools import repeat

import numpy as np
import torch
from scipy.sparse.linalg import LinearOperator, gmres

from simudice_bench.data.networks import check_inputs_fit
from simudice_bench.ope.dice import covered_masses
from simudice_bench.ope.problem import NEGLIGIBLE_MASS, Problem

SPARE_UNITS, WIDEST = 64, 2_048
RANK_TOLERANCE = 1e-12  # of a Gram matrix's largest eigenvalue; below it lies rounding error
SOLVER_STEPS = 100

Layer = tuple[np.ndarray, np.ndarray]


class LastLayer:
    """One action's output: the weights on its logged states that the hidden units can express."""

    def __init__(self, hidden: np.ndarray, counts: np.ndarray) -> None:
        self.states = np.flatnonzero(counts)
        self.roots = np.sqrt(counts[self.states])
        rows = self.roots[:, None] * hidden[self.states]
        tall = len(rows) > rows.shape[1]
        squares, vectors = np.linalg.eigh(rows.T @ rows if tall else rows @ rows.T)
        kept = squares > RANK_TOLERANCE * squares[-1]
        squares, vectors = squares[kept], vectors[:, kept]
        self.basis = rows @ (vectors / np.sqrt(squares)) if tall else vectors  # orthonormal
        self.from_units = self.basis.T @ rows / squares[:, None]

    def fit(self, mass: np.ndarray) -> np.ndarray:
        """The occupancy of `states` that agrees with their `mass` on every hidden unit."""
        return self.roots * (self.basis @ (mass / self.roots @ self.basis))

    def carry(self, units: np.ndarray) -> np.ndarray:
        """The occupancy of `states` that has these totals of the hidden units."""
        return self.roots * (self.basis @ (self.from_units @ units))


class NetworkFlow:
    """The policy's flow through the empirical model, as far as the networks can express it."""

    def __init__(self, problem: Problem, hidden: np.ndarray, generalise: bool) -> None:
        self.problem, self.hidden, self.generalise = problem, hidden, generalise
        columns = enumerate(problem.model.counts.T)
        self.last = {action: LastLayer(hidden, each) for action, each in columns if each.any()}

    def layers(self, start: np.ndarray, sources: Iterable[np.ndarray | float]) -> Iterator[Layer]:
        """For each time, the (V, A) occupancy, and what of it is due to no flow of the table's."""
        problem, arriving = self.problem, start
        for time, source in zip(range(problem.discounting.layers), sources, strict=False):
            if problem.horizon is None:
                arriving = self._steady(start, source)
            occupancy, added = self._step(arriving, time, source)
            yield occupancy, added
            arriving = problem.flow.arrivals(occupancy)

    def mass(self, layers: Iterable[Layer]) -> float:
        """The total, with the steps that are left after each termination."""
        model, remaining = self.problem.model, self.problem.discounting.remaining
        ending = model.expectation(1.0 * model.terminated)
        return sum(
            float(np.vdot(occupancy, 1 + ending * (remaining[time] - 1)))
            for time, (occupancy, _) in enumerate(layers)
        )

    def _step(self, arriving: np.ndarray, time: int, source: np.ndarray | float) -> Layer:
        policy, seen = self.problem.policy, self.problem.model.seen
        due = arriving[:, None] * policy[min(time, len(policy) - 1)]
        occupancy, added = np.zeros(due.shape), source + np.zeros(due.shape)
        if self.generalise:
            units = (due * ~seen).T @ self.hidden
            for action, last in self.last.items():
                added[last.states, action] += last.carry(units[action])
        for action, last in self.last.items():
            pairs = last.states, action
            occupancy[pairs] = last.fit(due[pairs] + added[pairs])
        return occupancy, added

    def _steady(self, start: np.ndarray, source: np.ndarray | float) -> np.ndarray:
        """(V,) the visits that reproduce themselves. The flow's check reports a failed solve."""
        flow, shape = self.problem.flow, (len(start), len(start))

        def onward(visits: np.ndarray, source: np.ndarray | float = 0.0) -> np.ndarray:
            return flow.arrivals(self._step(visits, 0, source)[0])

        system = LinearOperator(shape, lambda visits: visits - onward(visits), dtype=float)
        # The table's solver only preconditions: it saves steps, and does not move the solution.
        guide = LinearOperator(shape, lambda rest: flow.visits_from(rest[None])[0], dtype=float)
        inflow = start + onward(0 * start, source)
        return gmres(system, inflow, rtol=1e-10, restart=SOLVER_STEPS, maxiter=3, M=guide)[0]


def solve_ratios(
    problem: Problem,
    inputs: np.ndarray,
    best: bool,
    generalise: bool,
    width: int | None,
    device: str,
) -> Iterator[Layer]:
    """For each time, (V, A) its part of the ratios, and the occupancy added to the flow."""
    model = problem.model
    width = width or min(WIDEST, int(1.25 * model.seen.sum(axis=0).max()) + SPARE_UNITS)
    flow = NetworkFlow(problem, _hidden_units(problem, inputs, width, device), generalise)
    start = model.start / problem.discounting.total
    sources: Iterable[np.ndarray | float] = repeat(0.0)
    if best:  # lambda puts back the lost mass, in the places where `bestdice` does
        lost = 1 - flow.mass(flow.layers(start, sources))
        if lost > NEGLIGIBLE_MASS:
            multiplier = lost / flow.mass(flow.layers(0 * start, covered_masses(problem)))
            sources = (multiplier * each for each in covered_masses(problem))
    for occupancy, added in flow.layers(start, sources):
        yield problem.tally.ratios_to_data(occupancy.clip(min=0) if best else occupancy), added


def _hidden_units(problem: Problem, inputs: np.ndarray, width: int, device: str) -> np.ndarray:
    """(V, width + 1) two random ReLU layers and a constant; 0 for a state that is never visited."""
    check_inputs_fit(len(inputs), width)
    visited = np.union1d(problem.data.states, problem.data.next_states)
    units = torch.tensor(inputs[visited], device=device)
    for _ in range(2):
        sums = units @ torch.randn(units.shape[1], width).to(device)
        # Each unit bends at one of the visited states, so that few are dead or linear on all.
        bends = sums[torch.randint(len(sums), (width,)), torch.arange(width)]
        units = (sums - bends).relu_()
        units /= units.norm(dim=1).max().clamp(min=1)
    hidden = np.zeros((len(inputs), width + 1))
    hidden[visited, :-1], hidden[visited, -1] = units.cpu().numpy(), 1
    return hidden
