"""DualDICE with two networks on the observations, in place of two tables.

Sources: Nachum, Chow, Dai and Li (2019), and for BestDICE Yang, Nachum, Dai, Li and Schuurmans
(2020). Both solve min over nu and lambda, max over zeta, of

    (1 - gamma) E[nu(s0, a0)] + lambda + E_D[zeta (r + gamma nu' - nu - lambda) - f(zeta)]

where DualDICE drops r and lambda, and BestDICE keeps zeta >= 0. At the saddle point zeta is the
ratio of the policy's occupancy to the data's, for any convex f. Here f is (zeta - 1)^2 / 2, and
steps after a termination count as data, so that where training stops short, the weights stay even.
With a horizon, both networks also get the time.

`neural_last_layer.py` solves for the saddle point, and `neural_saddle.py` trains towards it.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.exports import require_tianshou
from simudice_bench.data.networks import (
    check_inputs_fit,
    network_inputs,
    seeded_torch,
    torch_device,
)
from simudice_bench.errors import BenchError, check_choice, check_integer, check_number
from simudice_bench.ope.answers import weighted_answer
from simudice_bench.ope.problem import NEGLIGIBLE_MASS, Problem
from simudice_bench.ope.result import Estimate
from simudice_bench.seeding import named_seed

FLOW_TOLERANCE = 0.02
REMEDIES = {"last-layer": "width", "descent-ascent": "updates"}  # each solver's, if it falls short


def neural_dualdice(
    data: Dataset,
    policy: Any,
    gamma: float = 0.99,
    horizon: int | None = None,
    *,
    variant: str = "dualdice",
    solver: str = "last-layer",
    generalise: bool = False,
    width: int | None = None,
    updates: int | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    seed: int = 0,
    device: str = "cpu",
) -> Estimate:
    """DualDICE (Nachum, Chow, Dai and Li, 2019) with networks on the features, self-normalised.

    `variant="bestdice"` gives BestDICE (Yang et al., 2020). Without features, states are one-hot.
    The default solver keeps the hidden layers as drawn and solves the last ones exactly;
    `solver="descent-ascent"` trains all layers, as the authors did.
    """
    check_choice("variant", variant, ("dualdice", "bestdice"))
    check_choice("solver", solver, tuple(REMEDIES))
    if not isinstance(generalise, bool | np.bool_):
        raise BenchError(f"generalise must be True or False, not {generalise!r}.")
    width = None if width is None else check_integer("width", width, 1, 10_000)
    training = _training(solver, updates, batch_size, learning_rate)
    settings = {"variant": variant, "solver": solver, "generalise": generalise, "width": width}
    options = {**settings, **training, "seed": seed, "device": device}
    problem = Problem(neural_dualdice, data, policy, gamma, horizon, **options)
    require_tianshou()
    torch_device(device)
    from simudice_bench.ope.neural_last_layer import solve_ratios
    from simudice_bench.ope.neural_saddle import train_ratios

    inputs = _inputs(problem.data)
    # Where states share no input, nothing is known of an unseen pair, and nu could run away there.
    generalise = generalise and bool(np.count_nonzero(inputs, axis=0).max() > 1)
    networks = problem, inputs, variant == "bestdice", generalise, width, device
    with seeded_torch(named_seed("neural dice", check_integer("seed", seed)) % 2**32):
        if solver == "last-layer":
            return _answer(problem, solve_ratios(*networks))
        return _answer(problem, ((layer, 0.0) for layer in train_ratios(*networks, **training)))


def _training(solver: str, updates: Any, batch_size: Any, learning_rate: Any) -> dict[str, Any]:
    """Those of descent-ascent's settings that were given, checked."""
    given: dict[str, Any] = {}
    if updates is not None:
        given["updates"] = check_integer("updates", updates, 1, 100_000_000)
    if batch_size is not None:
        given["batch_size"] = check_integer("batch_size", batch_size, 1, 100_000)
    if learning_rate is not None:
        given["learning_rate"] = check_number("learning_rate", learning_rate, 0, open_low=True)
    if given and solver != "descent-ascent":
        raise BenchError(
            f"The {solver} solver takes no gradient steps. "
            f"Leave out {' and '.join(given)}, or set solver to 'descent-ascent'."
        )
    return given


def _inputs(data: Dataset) -> np.ndarray:
    if data.features is not None:
        return network_inputs(data.features)
    check_inputs_fit(data.n_states, data.n_states)
    return np.eye(data.n_states, dtype=np.float32)


def _answer(problem: Problem, layers: Iterable[tuple[np.ndarray, np.ndarray | float]]) -> Estimate:
    """Sum the layers, and measure how far they are from conserving the policy's flow.

    A layer is one time's ratios, and the occupancy that the solver means to add to the flow.
    """
    data, model, discounting = problem.data, problem.model, problem.discounting
    ratios, ended = np.zeros((2, *model.counts.shape))
    inflow, gap = model.start / discounting.total, 0.0
    for time, (layer, added) in enumerate(layers):
        ratios += layer
        ended += layer * discounting.remaining[time]
        occupancy = layer * model.counts / len(data)
        onward = problem.flow.arrivals(occupancy)
        arriving = inflow if problem.horizon else inflow + onward
        due = arriving[:, None] * problem.policy[min(time, len(problem.policy) - 1)] * model.seen
        inflow, gap = onward, gap + np.abs(occupancy - due - added).sum()
    pairs = data.states, data.actions
    weights = ratios[pairs] / len(data)
    mass = np.where(data.terminated, ended[pairs], ratios[pairs]).mean()
    caveats = []
    misplaced = gap / max(np.abs(weights).sum(), NEGLIGIBLE_MASS)
    if misplaced > FLOW_TOLERANCE:
        caveats.append(
            f"Not converged: {min(misplaced, 1):.0%} of the weight is not where the policy would "
            "take it, so the estimate may lean to the logs' own rewards. Raise "
            f"{REMEDIES[problem.options['solver']]}, or compare with dualdice."
        )
    return weighted_answer(problem, weights, mass=float(mass), normalise=True, caveats=caveats)
