"""The data as a graph, which is all that the agent computes on.

A *node* is one of the n states that the data stands in or, after those, a state that ended an
episode. A *link* is a state and a node that it has led to. An *outcome* is a link under one action.
"""

from dataclasses import dataclass

import numpy as np

from simudice_agents.visited import Visited

ROUNDING = 1e-9  # of a pair's squared rewards: a smaller scatter is none


@dataclass(frozen=True)
class Graph:
    states: np.ndarray  # (n,) their numbers in the dataset
    n_nodes: int
    counts: np.ndarray  # (n, A) visits
    scatter: np.ndarray  # (n, A) summed squares of the rewards about their outcomes' means
    sources: np.ndarray  # (links,) sorted
    targets: np.ndarray  # (links,)
    pairs: np.ndarray  # (outcomes,) state * A + action, sorted; the next three are alike in shape
    links: np.ndarray
    hits: np.ndarray
    rewards: np.ndarray  # means

    def by_pair(self, terms: np.ndarray | None = None) -> np.ndarray:
        """(n, A) the sum of (outcomes,) `terms`, or else the number of outcomes."""
        return np.bincount(self.pairs, terms, self.counts.size).reshape(self.counts.shape)


def build_graph(visited: Visited) -> Graph:
    data, model, n_actions = visited.data, visited.model, visited.data.n_actions
    origins, actions = np.divmod(model.pairs, n_actions)
    ends = model.next_states + model.n_states * model.terminated
    present = np.zeros(2 * model.n_states, bool)
    present[origins] = present[ends] = True
    nodes, n_nodes = present.cumsum() - 1, int(present.sum())
    states = np.flatnonzero(present[: model.n_states])
    keys, links = np.unique(nodes[origins] * n_nodes + nodes[ends], return_inverse=True)

    hits, size = model.outcome_counts.astype(float), model.counts.size
    squares = np.bincount(data.states * n_actions + data.actions, data.rewards**2, size)
    scatter = squares - np.bincount(model.pairs, hits * model.rewards**2, size)
    scatter[scatter <= ROUNDING * squares] = 0
    return Graph(
        states=states,
        n_nodes=n_nodes,
        counts=model.counts[states].astype(float),
        scatter=scatter.reshape(model.counts.shape)[states],
        sources=keys // n_nodes,
        targets=keys % n_nodes,
        pairs=nodes[origins] * n_actions + actions,
        links=links,
        hits=hits,
        rewards=model.rewards,
    )
