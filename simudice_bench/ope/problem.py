"""A checked question (data, policy, gamma, horizon), and what all answers to it share."""

from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, TypeVar

import numpy as np

from simudice_bench.data.dataset import Dataset
from simudice_bench.errors import BenchError
from simudice_bench.ope.discounting import Discounting
from simudice_bench.ope.flow import Flow
from simudice_bench.ope.tally import tally_of

NEGLIGIBLE_MASS = 1e-9

Function = TypeVar("Function", bound=Callable)


def shared(function: Function) -> Function:
    """Compute a function of a `Problem` once for all the estimators that are asked it.

    Nobody may alter its result, which must not hold the problem: that would keep the data alive.
    """

    @wraps(function)
    def remembered(problem: "Problem", *arguments: Any) -> Any:
        if (key := (function.__qualname__, *arguments)) not in problem.shared_work:
            problem.shared_work[key] = function(problem, *arguments)
        return problem.shared_work[key]

    return remembered  # type: ignore[return-value]


class Problem:
    """`data`, `model` and `policy` have V states: a large table loses its unvisited ones.

    `estimator` and its `options` are kept so that a bootstrap can ask again.
    """

    def __init__(
        self,
        estimator: Callable[..., Any],
        data: Dataset,
        policy: Any,
        gamma: float,
        horizon: int | None = None,
        **options: Any,
    ) -> None:
        self.estimator, self.given, self.options = estimator, data, options
        self.tally = tally_of(data)
        self.data, self.model = self.tally.data, self.tally.model
        self.discounting = Discounting.checked(gamma, horizon, data.horizon, self.model.n_states)
        self.gamma, self.horizon = self.discounting.gamma, self.discounting.horizon
        self.policy = self.tally.rows_of(policy, self.horizon)  # (1, V, A) or (H, V, A)
        self.shared_work = self.tally.work_on(self.policy, self.discounting)

    @property
    @shared
    def flow(self) -> Flow:
        return Flow(self.model, self.policy, self.discounting)

    def shares_data_with(self, other: "Problem") -> bool:
        """Say whether the two differ in nothing but their policies and estimators."""
        same = self.tally is other.tally or self.given.checksum == other.given.checksum
        return same and self.discounting == other.discounting

    def repeat(self, episodes: np.ndarray) -> Any:
        """Ask the estimator again, on these episodes of the data."""
        data = self.given.select(episodes)
        return self.estimator(data, self._table, self.gamma, self.horizon, **self.options)

    @cached_property
    def _table(self) -> np.ndarray:
        table = self.tally.everywhere(self.policy, 1 / self.model.n_actions)
        return table if len(table) > 1 else table[0]

    @property
    @shared
    def unseen_chances(self) -> np.ndarray:
        """(1, V) or (H, V) the chance that the policy takes an unseen action in each state."""
        return self.flow.by_state(1.0 * ~self.model.seen)

    @property
    @shared
    def departures(self) -> np.ndarray:
        """(T, V) the discounted chance that the policy first takes an unseen pair there."""
        return (self.flow.visits * self.unseen_chances).clip(min=0)

    @property
    @shared
    def uncovered(self) -> float:
        """The share of the discounted steps that come at or after an unseen pair."""
        lost = self.departures.sum(axis=1) @ self.discounting.remaining[:-1]
        return min(1.0, float(lost) / self.discounting.total)

    @property
    @shared
    def occupancy(self) -> np.ndarray:
        """(V, A) each seen pair's share of the discounted steps, in the empirical model."""
        return self.flow.occupancy.clip(min=0) * self.model.seen / self.discounting.total

    @property
    @shared
    def raw_value(self) -> float:
        """The policy's value in the empirical model, with nothing from an unseen pair on."""
        return float(np.vdot(self.occupancy, self.model.mean_rewards))

    def at_steps(self, policy: np.ndarray) -> np.ndarray:
        """Look up each of the N logged actions' probability in a (1, V, A) or (H, V, A) policy."""
        layers = np.minimum(self.data.steps, len(policy) - 1) if len(policy) > 1 else 0
        return policy.ravel()[self.tally.pairs + layers * policy[0].size]

    def propensities(self, behavior: Any) -> np.ndarray:
        """Find the behaviour's probability of each of the N logged actions."""
        data = self.given
        if isinstance(behavior, str):
            if behavior != "estimate":
                raise BenchError(f"behavior must be a policy or 'estimate', not {behavior!r}.")
            counts = self.model.counts
            return counts.ravel()[self.tally.pairs] / counts.sum(axis=1)[self.data.states]
        if behavior is None and data.propensities is not None:
            return data.propensities
        if behavior is None and (behavior := data.origin.behavior) is None:
            raise BenchError(
                f"{self.estimator.__name__} needs the behaviour's action probabilities, which "
                f"{data.origin.id or 'this dataset'} does not hold. Import them as a propensity "
                "column, pass a table as behavior=, take them from the counts with "
                "behavior='estimate', or use an estimator that needs none, such as model_based."
            )
        # One that changes over time must say what it did at every logged step.
        steps = max(int(data.episode_lengths.max()), *getattr(behavior, "shape", ())[:-2], 1)
        try:
            logged = self.at_steps(self.tally.rows_of(behavior, steps, check_all=False))
        except BenchError as error:
            raise BenchError(f"behavior is not a valid policy. {error}") from error
        if not logged.all():
            row = logged.argmin()
            raise BenchError(
                f"The behaviour never takes action {data.actions[row]} in state "
                f"{data.states[row]}, but episode {data.episode_ids[row]} does. "
                "Pass the policy that logged this data."
            )
        return logged
