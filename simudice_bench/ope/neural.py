"""DualDICE in its own form: two networks, trained against each other on batches of logged steps.

Sources: Nachum, Chow, Dai and Li (2019), and for BestDICE Yang, Nachum, Dai, Li and Schuurmans
(2020). Both solve min over nu and lambda, max over zeta, of

    (1 - gamma) E[nu(s0, a0)] + lambda + E_D[zeta (r + gamma nu' - nu - lambda) - f(zeta)]

where DualDICE drops r and lambda, and BestDICE keeps zeta >= 0. At the saddle point zeta is the
ratio of the policy's occupancy to the data's, for any convex f. Here f is (zeta - 1)^2 / 2, and
steps after a termination count as data, so that where training stops short, the weights stay even.
With a horizon, both networks also get the time.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.exports import require_tianshou
from simudice_bench.data.networks import seeded_torch, torch_device
from simudice_bench.errors import check_choice, check_integer, check_number
from simudice_bench.ope.answers import weighted_answer
from simudice_bench.ope.problem import Problem
from simudice_bench.ope.result import Estimate
from simudice_bench.seeding import named_seed

FLOW_TOLERANCE = 0.02


def neural_dualdice(
    data: Dataset,
    policy: Any,
    gamma: float = 0.99,
    horizon: int | None = None,
    *,
    variant: str = "dualdice",
    updates: int = 500,
    batch_size: int = 256,
    learning_rate: float = 0.01,
    width: int = 64,
    seed: int = 0,
    device: str = "cpu",
) -> Estimate:
    """DualDICE (Nachum, Chow, Dai and Li, 2019) with networks on the features, self-normalised.

    `variant="bestdice"` gives BestDICE (Yang et al., 2020). Without features, states are one-hot.
    """
    check_choice("variant", variant, ("dualdice", "bestdice"))
    settings: dict[str, Any] = {
        "variant": variant,
        "updates": check_integer("updates", updates, 1, 100_000_000),
        "batch_size": check_integer("batch_size", batch_size, 1, 100_000),
        "learning_rate": check_number("learning_rate", learning_rate, 0, open_low=True),
        "width": check_integer("width", width, 1, 10_000),
        "device": device,
    }
    problem = Problem(neural_dualdice, data, policy, gamma, horizon, seed=seed, **settings)
    require_tianshou()
    torch_device(device)
    from simudice_bench.ope.neural_saddle import train_ratios

    with seeded_torch(named_seed("neural dice", check_integer("seed", seed)) % 2**32):
        return _answer(problem, train_ratios(problem, **settings))


def _answer(problem: Problem, layers: Iterable[np.ndarray]) -> Estimate:
    """Sum the layers, and measure how far they are from conserving the policy's flow."""
    data, model, discounting = problem.data, problem.model, problem.discounting
    ratios, ended = np.zeros((2, *model.counts.shape))
    inflow, gap = model.start / discounting.total, 0.0
    for time, layer in enumerate(layers):
        ratios += layer
        ended += layer * discounting.remaining[time]
        occupancy = layer * model.counts / len(data)
        onward = problem.chain.arrivals(occupancy)
        arriving = inflow if problem.horizon else inflow + onward
        due = arriving[:, None] * problem.policy[min(time, len(problem.policy) - 1)] * model.seen
        inflow, gap = onward, gap + np.abs(occupancy - due).sum()
    pairs = data.states, data.actions
    weights = ratios[pairs] / len(data)
    mass = np.where(data.terminated, ended[pairs], ratios[pairs]).mean()
    caveats = []
    if gap > FLOW_TOLERANCE * np.abs(weights).sum():
        caveats.append(
            f"Not converged: {gap / np.abs(weights).sum():.0%} of the weight is not where the "
            "policy would take it, so the estimate may lean to the logs' own rewards. Raise "
            "updates, or compare with dualdice."
        )
    return weighted_answer(problem, weights, mass=float(mass), normalise=True, caveats=caveats)
