"""Build the continuing Taxi of Liu, Li, Tang and Zhou (2018), as in DualDICE's first experiment.

Passengers come and go at the four corners of a 5 x 5 grid, and the taxi never stops. A state is
(cell * 16 + waiting) * 5 + load: bit k of `waiting` is a passenger at corner k, and the load is the
corner that the passenger in the taxi is bound for, or 4 if there is none.
"""

from functools import cache

import numpy as np

from simudice_bench.mdp.table import table_from_outcomes
from simudice_bench.mdp.task import Task

NAME = "taxi-continuing"
SIDE, EMPTY, HORIZON = 5, 4, 100
CORNERS = np.array([0, 4, 20, 24])
MOVES = np.array([(1, 0), (0, 1), (-1, 0), (0, -1), (0, 0), (0, 0)])
PICK_UP, DROP_OFF = 4, 5
ARRIVES, LEAVES = np.array([0.3, 0.05, 0.1, 0.2]), np.array([0.05, 0.1, 0.1, 0.05])
FARE, STEP = 20.0, -1.0


@cache
def continuing_taxi() -> Task:
    # The last two axes are what chance decides: a new passenger's goal, and who waits next.
    shape = SIDE * SIDE, 16, 5, len(MOVES), 3, 16
    cell, waiting, load, action, goal, later = np.indices(shape, sparse=True)
    rows, columns = (
        np.clip(place + MOVES[action, axis], 0, SIDE - 1)
        for axis, place in enumerate(np.divmod(cell, SIDE))
    )
    corner = (cell[..., None] == CORNERS).argmax(axis=-1)
    at_corner = cell == CORNERS[corner]
    picks = (action == PICK_UP) & at_corner & (waiting >> corner & 1 == 1)
    loaded = np.where(picks, (corner + 1 + goal) % 4, np.where(action == DROP_OFF, EMPTY, load))
    rewards = np.where((action == DROP_OFF) & at_corner & (load == corner), FARE, STEP)
    chances = _passengers()[waiting - (picks << corner), later] / 3
    targets = ((rows * SIDE + columns) * 16 + later) * 5 + loaded
    targets, chances, rewards = map(np.ravel, np.broadcast_arrays(targets, chances, rewards))
    pairs = np.arange(len(targets)) // (3 * 16)
    start = np.tile(np.eye(5)[EMPTY], SIDE * SIDE * 16) / (SIDE * SIDE * 16)
    ends = np.zeros(len(pairs), bool)
    table = table_from_outcomes(len(MOVES), start, pairs, targets, chances, rewards, ends)
    return Task(NAME, table, HORIZON, None)


def _passengers() -> np.ndarray:
    """Return (16, 16) the chances of going from one set of waiting passengers to another."""
    bits = np.arange(16)[:, None] >> np.arange(4) & 1
    changes = np.where(bits, LEAVES, ARRIVES)[:, None]
    return np.where(bits[:, None] != bits, changes, 1 - changes).prod(axis=-1)
