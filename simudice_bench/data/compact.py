"""Drop the states that a dataset never visits, so that they cost nothing."""

import numpy as np

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.origin import Origin

SMALL_TABLE = 20_000  # pairs; up to here, renumbering the steps costs more than it saves


def compact(data: Dataset) -> tuple[Dataset, np.ndarray]:
    """Return the same episodes over fewer states, and each of those states' number in `data`.

    States keep their order. Where little would be saved, `data` itself comes back. Otherwise the
    result has no environment, since its numbers are not the environment's.
    """
    if data.n_states * data.n_actions <= SMALL_TABLE:
        return data, np.arange(data.n_states)
    visited = np.zeros(data.n_states, bool)
    visited[data.states] = visited[data.next_states] = True
    states = np.flatnonzero(visited)
    if len(states) == data.n_states:
        return data, states
    numbers = np.empty(data.n_states, np.int64)
    numbers[states] = np.arange(len(states))

    def rows(table: np.ndarray | None) -> np.ndarray | None:
        return None if table is None else table[states]

    small = data.altered(
        states=numbers[data.states],
        next_states=numbers[data.next_states],
        n_states=len(states),
        origin=Origin(id=data.origin.id, behavior=rows(data.origin.behavior)),
        features=rows(data.features),
        state_labels=rows(data.state_labels),
    )
    return small, states
