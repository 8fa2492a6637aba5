"""The return of a policy that was fitted on the very data that must judge it, and the log's own."""

from typing import NamedTuple

import numpy as np

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.model import empirical_model
from simudice_bench.logs.cross_fitting import undiscounted_estimate
from simudice_bench.ope import Estimate, model_based
from simudice_bench.ope.completion import possible_returns
from simudice_bench.ope.intervals import normal_quantile
from simudice_bench.ope.problem import Problem

LEVEL = 0.95


class Return(NamedTuple):
    expected_return: float
    low: float
    high: float


def refitted_return(
    in_sample: Estimate, held_out: list[Estimate], limits: np.ndarray, rivals: int
) -> Return:
    """For a policy fitted on all the data, from its estimate there and its halves' held-out ones.

    The in-sample estimate is too high, since the policy was fitted to the data's luck. The held-out
    one is free of that, but is of policies with half the data. So the interval runs from the lower
    of the two, less its margin, to the higher, plus its margin. The margin for chance holds for
    all `rivals` at once, and so for whichever of them was chosen.
    """
    claim, (low, high) = in_sample.expected_return, in_sample.return_interval(LEVEL)
    if not held_out:
        return Return(claim, *limits.tolist())
    centre = float(np.mean([each.expected_return for each in held_out]))
    level = 1 - (1 - LEVEL) / rivals
    # The mean of the margins, which holds however the two halves' errors are correlated.
    chance = np.mean([np.ptp(each.return_interval(level, widen=False)) / 2 for each in held_out])
    ends = min(centre, claim) - max(claim - low, chance), max(high, centre + chance)
    return Return(centre, *np.clip(ends, *limits).tolist())


def return_limits(data: Dataset) -> np.ndarray:
    """(2,) the lowest and highest return that the logged rewards allow."""
    any_policy = np.zeros(data.n_states, int)
    return possible_returns(Problem(model_based, data, any_policy, 1, data.horizon))[:, 0]


def logged_returns(data: Dataset) -> np.ndarray:
    """(n_episodes,) within the horizon."""
    return np.add.reduceat(data.rewards * (data.steps < data.horizon), data.episode_starts)


def cut_short(data: Dataset) -> int:
    """How many episodes stop before the horizon without terminating."""
    ended = data.terminated[data.episode_starts + data.episode_lengths - 1]
    return int(np.count_nonzero(~ended & (data.episode_lengths < data.horizon)))


def estimated_behavior_return(data: Dataset) -> Return:
    """The logged mean or, where that lacks the rest of some episodes, the model's estimate."""
    if cut_short(data):
        counts = empirical_model(data).counts
        counts = counts + (counts.sum(axis=1, keepdims=True) == 0)
        cloned = undiscounted_estimate(data, counts / counts.sum(axis=1, keepdims=True))
        return Return(cloned.expected_return, *cloned.return_interval(LEVEL))
    returns = logged_returns(data)
    mean, variance = float(returns.mean()), returns.var() / max(len(returns) - 1, 1)
    margin = normal_quantile(LEVEL) * float(np.sqrt(variance))
    return Return(mean, mean - margin, mean + margin)
