"""DualDICE with state-action ratios, which needs no behaviour policy.

Source: Nachum, Chow, Dai and Li (2019), as stated in Brița (2024), SimuDICE thesis, Eq. 10 and 11:
    min over nu of  E_D[(nu - B nu)^2] / 2 - (1 - gamma) E[nu(s0, a0)],    w = nu - B nu
"""

from typing import Any

from simudice_bench.data.dataset import Dataset
from simudice_bench.errors import check_integer
from simudice_bench.ope.minimax import PASSES, TOLERANCE, solve_minimax
from simudice_bench.ope.problem import Problem, ratios_to_data
from simudice_bench.ope.result import Estimate
from simudice_bench.seeding import stream


def dualdice(data: Dataset, policy: Any, gamma: float = 0.99) -> Estimate:
    """DualDICE, solved exactly.

    With nu = 0 on unseen pairs, the minimiser's ratios are the policy's occupancy in the empirical
    model over the data's frequencies, which is one sparse solve.
    """
    problem = Problem(dualdice, data, policy, gamma)
    model, occupancy = problem.model, problem.occupancy
    value = (occupancy * model.mean_rewards).sum()
    return problem.answer(value, ratios_to_data(occupancy, model), mass=1 - problem.uncovered)


def dualdice_minimax(
    data: Dataset,
    policy: Any,
    gamma: float = 0.99,
    *,
    p: float = 2.0,
    passes: int = PASSES,
    tolerance: float = TOLERANCE,
    seed: int = 0,
) -> Estimate:
    """DualDICE, by stochastic minimax for f(x) = |x|^p / p.

    With the same seed, fewer `passes` give an earlier point of the same run.
    """
    options: dict[str, Any] = {"p": p, "passes": passes, "tolerance": tolerance}
    problem = Problem(dualdice_minimax, data, policy, gamma, seed=seed, **options)
    model, rng = problem.model, stream("minimax", check_integer("seed", seed))
    frequencies = model.counts / len(data)
    solution = solve_minimax(model, frequencies, problem.policy, gamma, rng, **options)
    caveats = []
    if solution.error_bound > tolerance:
        caveats.append(
            f"Not converged in {passes:,} passes: the ratios' mean absolute error is at most "
            f"{solution.error_bound:.2g}. Raise passes, or use dualdice."
        )
    value = (frequencies * solution.ratios * model.mean_rewards).sum()
    return problem.answer(value, solution.ratios, caveats=caveats, mass=1 - problem.uncovered)
