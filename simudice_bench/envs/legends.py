"""Name states and actions in words, and say where the states of a grid world lie."""

from dataclasses import dataclass

import gymnasium as gym
import numpy as np
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv, TaxiEnv

from simudice_bench.envs.table_env import TableEnv

_TAXI_PLACES = ("R", "G", "Y", "B")
_TAXI_ACTIONS = ("south", "north", "east", "west", "pick up", "drop off")


@dataclass(frozen=True, eq=False)
class Legend:
    """Whatever is not known is None or empty."""

    states: list[str] | None = None
    actions: tuple[str, ...] | None = None
    cells: np.ndarray | None = None  # (S, 2) row and column; -1 for a state that is on no cell
    marks: tuple[tuple[int, int, str], ...] = ()  # row, column and a letter, as of a hole
    walls: tuple[tuple[int, int], ...] = ()  # the cells that have a wall on their right


def legend_of(env: gym.Env) -> Legend:
    core = env.unwrapped
    if isinstance(core, TaxiEnv):
        return _taxi(core)
    if isinstance(core, FrozenLakeEnv):
        lake = np.asarray(core.desc).astype(str)
        marks = tuple((*cell, str(lake[*cell])) for cell in np.argwhere(lake != "F").tolist())
        return _grid(_all_cells(lake.shape), ("left", "down", "right", "up"), marks)
    if isinstance(core, CliffWalkingEnv):
        bottom, last = core.shape[0] - 1, core.shape[1] - 1
        letters = enumerate(f"S{'C' * (last - 1)}G")
        marks = tuple((bottom, column, letter) for column, letter in letters)
        return _grid(_all_cells(core.shape), ("up", "right", "down", "left"), marks)
    if isinstance(core, TableEnv) and core.task.cells is not None:
        return _grid(core.task.cells, None, ())
    return Legend()


def _all_cells(shape: tuple[int, ...]) -> np.ndarray:
    return np.argwhere(np.ones(shape, bool))


def _grid(cells: np.ndarray, actions: tuple[str, ...] | None, marks: tuple) -> Legend:
    words = [f"row {row}, column {col}" if row >= 0 else "off the map" for row, col in cells]
    return Legend(words, actions, cells, marks)


def _taxi(taxi: TaxiEnv) -> Legend:
    parts = [tuple(taxi.decode(state)) for state in range(len(taxi.P))]
    riders = [*(f"waits at {place}" for place in _TAXI_PLACES), "on board"]
    words = [
        f"row {row}, column {column}, passenger {riders[rider]} for {_TAXI_PLACES[goal]}"
        for row, column, rider, goal in parts
    ]
    marks = tuple((*cell, place) for cell, place in zip(taxi.locs, _TAXI_PLACES, strict=True))
    walls = tuple((row, col) for row, col in np.argwhere(taxi.desc[1:-1, 2:-1:2] == b"|"))
    return Legend(words, _TAXI_ACTIONS, np.array(parts)[:, :2], marks, walls)
