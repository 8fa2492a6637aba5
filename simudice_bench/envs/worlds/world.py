"""Turn a world, as its family describes it, into a relabelled task."""

from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from simudice_bench.envs.worlds.chance import normalised, permutations
from simudice_bench.mdp.table import table_from_outcomes
from simudice_bench.mdp.task import Task


@dataclass(frozen=True, eq=False)
class World:
    """The first three fields broadcast to (states, actions, outcomes); outcomes may repeat."""

    next_states: np.ndarray
    probabilities: Any
    rewards: Any
    start: Any  # the state, or the equally likely states, in which episodes begin
    goals: Any = ()  # states that end an episode in success
    endings: Any = ()  # states that end it otherwise
    reward_noise: float = 0.0
    cells: np.ndarray | None = None  # (states, 2) row and column, for drawing a map
    shuffle_each_state: bool = False  # where one action would otherwise be right everywhere


def draw_world(family: ModuleType, name: str, rng: np.random.Generator) -> Task:
    """Draw worlds until one's optimum is far enough above its floor to give a score."""
    while True:
        task = relabel(family.draw(rng), name, family.HORIZON, rng)
        if round(task.optimum - task.floor, 9) >= family.MIN_GAP:
            return task


def relabel(world: World, name: str, horizon: int, rng: np.random.Generator) -> Task:
    """Return the world's task, with states and actions numbered at random."""
    targets, chances, rewards = map(
        np.array, np.broadcast_arrays(world.next_states, world.probabilities, world.rewards)
    )
    n_states, n_actions, _ = targets.shape
    labels = permutations(rng, n_states)
    action_labels = permutations(rng, n_states if world.shuffle_each_state else 1, n_actions)

    def flags(states: Any) -> np.ndarray:
        marked = np.zeros(n_states, dtype=bool)
        marked[labels[np.asarray(states, np.int64)]] = True
        return marked

    goals = flags(world.goals)
    final = goals | flags(world.endings)
    targets, absorbing = labels[targets], final[labels]
    targets[absorbing], rewards[absorbing] = labels[absorbing, None, None], 0
    pairs = np.broadcast_to((labels[:, None] * n_actions + action_labels)[..., None], targets.shape)
    start = normalised(flags(world.start) * 1.0)
    pairs, targets, chances, rewards = map(np.ravel, (pairs, targets, chances, rewards))
    table = table_from_outcomes(
        n_actions, start, pairs, targets, chances, rewards, final[targets], world.reward_noise
    )
    cells = None if world.cells is None else world.cells[labels.argsort()]
    return Task(name, table, horizon, goals if goals.any() else None, cells=cells)


def coordinates(rows: int, columns: int) -> np.ndarray:
    """Return (cells, 2) the row and the column of a grid's cells, numbered row by row."""
    return np.indices((rows, columns)).reshape(2, -1).T


def neighbours(rows: int, columns: int) -> np.ndarray:
    """Return (cells, 4) the cell to the north, east, south and west, or at an edge the same one."""
    row, column = coordinates(rows, columns).T[..., None]
    new_row = (row + np.array([-1, 0, 1, 0])).clip(0, rows - 1)
    return new_row * columns + (column + np.array([0, 1, 0, -1])).clip(0, columns - 1)
