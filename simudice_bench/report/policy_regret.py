"""Sum a policy's regret by state and by cause, for the tables and the plots that show it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simudice_bench.envs.legends import Legend
from simudice_bench.mdp.regret import CAUSES, Regret, visit_probabilities
from simudice_bench.mdp.task import Evaluation, Task

NO_DATA = "not known without data"


@dataclass(frozen=True, eq=False, repr=False)
class PolicyRegret:
    """States and actions are numbered from 0, as in a policy. Regrets are in units of return."""

    task: Task
    policy: np.ndarray
    split: Regret
    counts: np.ndarray | None  # (S, A) how often the data shows each pair
    state_names: list[str]
    action_names: list[str]
    legend: Legend

    @cached_property
    def evaluation(self) -> Evaluation:
        return self.task.evaluate(self.policy)

    @property
    def regret(self) -> float:
        """Subtract the policy's expected return from the optimum."""
        return float(self.by_state.sum())

    @cached_property
    def by_state(self) -> np.ndarray:
        return self.split.by_action.sum(axis=1)

    @property
    def by_cause(self) -> dict[str, float]:
        if self.counts is None:
            return {NO_DATA: self.regret}
        return dict(zip(CAUSES, self.split.by_cause.sum(axis=0).tolist(), strict=True))

    @cached_property
    def costliest_states(self) -> np.ndarray:
        """Order the states by regret, and then by visits."""
        return np.lexsort((-self.split.uses.sum(axis=1), -self.by_state))

    def taken(self, states: np.ndarray) -> np.ndarray:
        """Pick the costliest action where there is regret, and otherwise the likeliest."""
        losses = self.split.by_action[states]
        return np.where(losses.any(axis=1), losses.argmax(axis=1), self._shares(states).argmax(1))

    def best(self, states: np.ndarray) -> np.ndarray:
        """Pick the best action. Of several equally good ones, pick the one with the most data."""
        merits, taken = self.split.best[states], self.taken(states)
        losing, rows = self.by_state[states] > 0, np.arange(len(states))
        sound = ~losing & (self.split.uses[states].any(axis=1) | (merits[rows, taken] > 0))
        merits[rows, taken] = np.where(sound, np.inf, -1)
        counts = 0 if self.counts is None else self.counts[states]
        return np.where(merits == merits.max(axis=1, keepdims=True), counts, -1).argmax(axis=1)

    def columns(self, states: np.ndarray) -> dict[str, np.ndarray]:
        """Give the rows of these states, column by column."""
        taken, best, regrets = self.taken(states), self.best(states), self.by_state[states]
        visits = self.split.uses[states].sum(axis=1)
        visited = visits > 0
        chances = np.zeros(len(states))
        chances[visited] = visit_probabilities(self.task, self.policy, states[visited])
        columns = {
            "state": states,
            "description": np.array(self.state_names, object)[states],
            "regret": regrets,
            "visit_probability": chances,
            "visits": visits,
            "action": taken,
            "action_name": np.array(self.action_names, object)[taken],
            "action_probability": self._shares(states)[np.arange(len(states)), taken],
            "best_action": best,
            "best_action_name": np.array(self.action_names, object)[best],
        }
        if self.counts is not None:
            causes = np.array(CAUSES, object)[self.split.by_cause[states].argmax(axis=1)]
            columns["action_count"] = self.counts[states, taken]
            columns["best_action_count"] = self.counts[states, best]
            columns["cause"] = np.where(regrets > 0, causes, "")
        return columns

    def _shares(self, states: np.ndarray) -> np.ndarray:
        """Give the policy's probabilities, averaged over its visits if they change with time."""
        if self.policy.ndim == 2:
            return self.policy[states]
        uses = self.split.uses[states]
        visits = uses.sum(axis=1, keepdims=True)
        return np.divide(uses, visits, out=self.policy[0, states], where=visits > 0)
