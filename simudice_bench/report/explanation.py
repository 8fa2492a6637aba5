"""Why a policy loses: its regret by state and by cause."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.model import empirical_model
from simudice_bench.envs.environments import EnvLike, env_spaces, make_env
from simudice_bench.envs.legends import Legend, legend_of
from simudice_bench.envs.tasks import make_task
from simudice_bench.errors import BenchError
from simudice_bench.mdp.evaluation import Evaluation, evaluate_checked
from simudice_bench.mdp.policy import as_policy
from simudice_bench.mdp.regret import CAUSES, Regret, split_regret, visit_probabilities
from simudice_bench.mdp.task import Task

if TYPE_CHECKING:
    import pandas as pd

    from simudice_bench.report.canvas import Figure

NO_DATA = "not known without data"


def explain(
    policy: Any, env: EnvLike, data: Dataset | None = None, horizon: int | None = None
) -> "Explanation":
    """Split what a policy loses against the optimum, exactly, by state and by cause.

    `data` is what the policy was learned from; the causes need it. A dataset given as `env` stands
    for its environment, and for `data` too if that is not given.
    """
    task = make_task(env, horizon)
    probabilities = as_policy(policy, task.n_states, task.table.n_actions, task.horizon)
    if data is None and isinstance(env, Dataset):
        data = env
    model = None if data is None else empirical_model(_checked(data, task))
    split = split_regret(task, probabilities, model)
    state_names, action_names, layout = _names(env, data, task)
    counts = None if model is None else model.counts
    return Explanation(task, probabilities, split, counts, state_names, action_names, layout)


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """States and actions are numbered from 0, as in a policy. Regrets are in units of return."""

    task: Task
    policy: np.ndarray
    split: Regret
    counts: np.ndarray | None  # (S, A) how often the data shows each pair
    state_names: list[str]
    action_names: list[str]
    layout: Legend

    def __repr__(self) -> str:
        shares = [f"{name} {part:.4g}" for name, part in self.by_cause.items() if part]
        causes = f" ({', '.join(shares)})" if shares and self.counts is not None else ""
        return f"<Explanation of a regret of {self.regret:.4g} on {self.task.name}{causes}>"

    @cached_property
    def evaluation(self) -> Evaluation:
        return evaluate_checked(self.policy, self.task)

    @property
    def regret(self) -> float:
        """The optimum minus the policy's expected return."""
        return float(self.by_state.sum())

    @cached_property
    def states(self) -> "pd.DataFrame":
        """A row for each state, costliest first. The `regret` column sums to `regret`."""
        import pandas as pd

        return pd.DataFrame(self.columns(self.ranking)).set_index("state")

    @property
    def causes(self) -> "pd.Series":
        """The regret by cause, which sums to `regret`."""
        import pandas as pd

        return pd.Series(self.by_cause, name="regret").rename_axis("cause")

    def plot(self, kind: str | None = None) -> "Figure":
        """A "map" for a grid world, and otherwise "bars" for the costliest states."""
        from simudice_bench.report.regret_plots import plot_regret

        return plot_regret({"": self}, kind)

    @cached_property
    def by_state(self) -> np.ndarray:
        return self.split.by_action.sum(axis=1)

    @property
    def by_cause(self) -> dict[str, float]:
        if self.counts is None:
            return {NO_DATA: self.regret}
        return dict(zip(CAUSES, self.split.by_cause.sum(axis=0).tolist(), strict=True))

    @cached_property
    def ranking(self) -> np.ndarray:
        """The states by regret, and then by visits."""
        return np.lexsort((-self.split.uses.sum(axis=1), -self.by_state))

    def taken(self, states: np.ndarray) -> np.ndarray:
        """The costliest action where there is regret, and otherwise the likeliest."""
        losses = self.split.by_action[states]
        return np.where(losses.any(axis=1), losses.argmax(axis=1), self._shares(states).argmax(1))

    def best(self, states: np.ndarray) -> np.ndarray:
        """Of several equally good actions, the one with the most data."""
        merits, taken = self.split.best[states], self.taken(states)
        losing, rows = self.by_state[states] > 0, np.arange(len(states))
        sound = ~losing & (self.split.uses[states].any(axis=1) | (merits[rows, taken] > 0))
        merits[rows, taken] = np.where(sound, np.inf, -1)
        counts = 0 if self.counts is None else self.counts[states]
        return np.where(merits == merits.max(axis=1, keepdims=True), counts, -1).argmax(axis=1)

    def columns(self, states: np.ndarray) -> dict[str, np.ndarray]:
        """The rows of these states, column by column."""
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
        """The policy's probabilities; over its visits, if they change with time."""
        if self.policy.ndim == 2:
            return self.policy[states]
        uses = self.split.uses[states]
        visits = uses.sum(axis=1, keepdims=True)
        return np.divide(uses, visits, out=self.policy[0, states], where=visits > 0)


def _checked(data: Dataset, task: Task) -> Dataset:
    if not isinstance(data, Dataset):
        raise BenchError(
            f"data must be the Dataset that the policy was learned from, not {type(data).__name__}."
            " For a dataset's id, give simudice_bench.load_dataset(id)."
        )
    origin, fix = data.origin, "Give the data that the policy was learned from."
    if (data.n_states, data.n_actions) != (task.n_states, task.table.n_actions):
        raise BenchError(
            f"The data has {data.n_states} states and {data.n_actions} actions, but {task.name} "
            f"has {task.n_states} and {task.table.n_actions}. {fix}"
        )
    logged_in = origin.task.table.checksum if origin.task else origin.table_checksum
    known = [each.table.checksum for each in (task, task.training) if each]
    if logged_in not in (None, *known):
        raise BenchError(
            f"The data was collected under other dynamics than {task.name}'s, or in another seed's "
            f"world. {fix} To explain it on these dynamics all the same, give data.anonymous()."
        )
    return data


def _names(env: EnvLike, data: Dataset | None, task: Task) -> tuple[list[str], list[str], Legend]:
    """The data's own labels, or else the environment's words, or else numbers."""
    made = make_env(env)
    layout = legend_of(made) if task.observations is None else Legend()
    first_state, first_action = (int(space.start) for space in env_spaces(made))
    kind = "state" if task.observations is None else "observation"
    states = layout.states or [f"{kind} {first_state + s}" for s in range(task.n_states)]
    actions = layout.actions or [str(first_action + a) for a in range(task.table.n_actions)]
    if data is not None and data.state_labels is not None:
        states = list(map(str, data.state_labels))
    if data is not None and data.action_labels is not None:
        actions = list(map(str, data.action_labels))
    return states, list(actions), layout
