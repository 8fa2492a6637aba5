"""Moves on a rectangular grid whose cells are numbered row by row."""

import numpy as np


def coordinates(rows: int, columns: int) -> np.ndarray:
    """(cells, 2) the row and the column."""
    return np.indices((rows, columns)).reshape(2, -1).T


def neighbours(rows: int, columns: int) -> np.ndarray:
    """(cells, 4) the cell to the north, east, south and west; at an edge, the cell itself."""
    row, column = coordinates(rows, columns).T[..., None]
    new_row = (row + np.array([-1, 0, 1, 0])).clip(0, rows - 1)
    return new_row * columns + (column + np.array([0, 1, 0, -1])).clip(0, columns - 1)
