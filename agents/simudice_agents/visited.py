"""The part of the table that the data visits, and what to do in the rest of it.

An agent computes on `Visited.data` and `Visited.model`, so its cost follows the data and not the
size of the table. In a state without data it acts by one of these rules, named by its `unseen`:
    "uniform"    every action alike
    "frequent"   each action as often as the whole dataset takes it
    "commonest"  the action that the whole dataset takes most often
    "harmless"   every action alike, except those whose logged rewards are clearly below average
"""

import numpy as np

import simudice_bench as sb

UNSEEN = ("uniform", "frequent", "commonest", "harmless")
STANDARD_ERRORS = 3  # by which a reward is clearly below average
_BLOCK = 64  # rows


def check_unseen(unseen: str) -> None:
    sb.check_choice("unseen", unseen, UNSEEN)


class Visited:
    """`data` and its empirical `model`, without most of the states that no step touches."""

    def __init__(self, data: sb.Dataset) -> None:
        self.data, self._states = sb.compact(data)
        self._shape = data.n_states, data.n_actions

    @property
    def model(self) -> sb.EmpiricalModel:
        return self.data.derived(sb.empirical_model)

    def policy(self, learned: np.ndarray, unseen: str | None = "uniform") -> np.ndarray:
        """Make the whole policy: `learned` where the data has an action, else by `unseen`.

        With `unseen=None`, every row of `learned` stands, and the other states are uniform.
        """
        rule = self._rule(unseen or "uniform")
        if unseen is not None:
            acted = np.diff(self.model.offsets[:: self.model.n_actions]) > 0
            learned = np.where(acted[:, None], learned, rule)
        return self.whole(learned, rule)

    def whole(self, learned: np.ndarray, rule: np.ndarray) -> np.ndarray:
        """Give every state a row: `learned` in those of `data`, and the (A,) `rule` in the rest."""
        if learned.shape == self._shape:
            return learned
        # Copying many rows at a time is several times faster than copying one.
        blocks = np.tile(np.tile(rule, _BLOCK), self._shape[0] // _BLOCK + 1)
        whole = blocks.reshape(-1, len(rule))[: self._shape[0]]
        whole[self._states] = learned
        return whole

    def _rule(self, unseen: str) -> np.ndarray:
        """Give the (A,) probabilities of a state without data."""
        weights = np.ones(self.data.n_actions)
        if unseen != "uniform":
            weights = counts = self.model.counts.sum(axis=0)
        if unseen == "commonest":
            weights = counts == counts.max()
        if unseen == "harmless":
            rewards = self.data.rewards - self.data.rewards[0]  # exact where they are constant
            surplus = np.bincount(self.data.actions, rewards - rewards.mean(), len(counts))
            weights = surplus >= -STANDARD_ERRORS * rewards.std() * np.sqrt(counts)
        return weights / weights.sum()
