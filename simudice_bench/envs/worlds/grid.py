"""Move on a rectangular grid whose cells are numbered row by row."""

import numpy as np


def coordinates(rows: int, columns: int) -> np.ndarray:
    """Return (cells, 2) the row and the column."""
    return np.indices((rows, columns)).reshape(2, -1).T


def neighbours(rows: int, columns: int) -> np.ndarray:
    """Return (cells, 4) the cell to the north, east, south and west, or at an edge the same one."""
    row, column = coordinates(rows, columns).T[..., None]
    new_row = (row + np.array([-1, 0, 1, 0])).clip(0, rows - 1)
    return new_row * columns + (column + np.array([0, 1, 0, -1])).clip(0, columns - 1)
