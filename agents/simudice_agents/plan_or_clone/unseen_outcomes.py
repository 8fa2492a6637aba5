"""Where a step goes when it does not repeat an outcome of its own pair: an *unseen outcome*.

It follows a link that its state has shown, stays put, lands anywhere that the data has landed, or
is lost among states that the data never shows. The weights of these four kinds are those that best
predict each logged outcome from all the others.
"""

from dataclasses import dataclass

import numpy as np

from simudice_agents.plan_or_clone.graph import Graph

FIRST_WEIGHTS = np.array([0.2, 0.2, 0.3, 0.3])  # of each of the state's draws, and of the rest
PRIOR_OUTCOMES = 0.5  # presumed of each kind
PASSES = 10


@dataclass(frozen=True)
class UnseenOutcomes:
    links: np.ndarray  # (links,) chances, which sum to 1 in each state with the next three
    stay: np.ndarray  # (n,)
    anywhere: np.ndarray  # (n,)
    lost: np.ndarray  # (n,)
    landings: np.ndarray  # (nodes,) where `anywhere` is
    stay_without_data: float  # the chance of staying put in a state without data


def fit_weights(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    """Fit the kinds' (4,) weights, and each outcome's chance if its pair had not shown it."""
    draws = _draws(graph)
    states, targets = graph.sources[graph.links], graph.targets[graph.links]
    stays, others = states == targets, np.bincount(targets)[targets] - 1
    same_link = np.bincount(graph.links, draws)[graph.links] - draws
    matches = np.array([same_link, stays, others / max(len(states) - 1, 1), (others == 0) & ~stays])
    sizes = np.ones(matches.shape)
    sizes[0] = np.bincount(states, draws)[states] - np.bincount(graph.pairs, draws)[graph.pairs]
    weights = FIRST_WEIGHTS
    for _ in range(PASSES):  # Hunter's minorise-maximise steps for a choice among weighted items
        chosen = weights * (matches @ (draws / (weights @ matches))) + PRIOR_OUTCOMES
        weights = chosen / (sizes @ (draws / (weights @ sizes)) + len(weights) * PRIOR_OUTCOMES)
        weights /= weights[1:].sum()
    matches[3] /= graph.n_nodes  # one new state among about as many as are known
    return weights, (weights @ matches) / (weights @ sizes)


def spread_unseen(graph: Graph, weights: np.ndarray) -> UnseenOutcomes:
    links = weights[0] * np.bincount(graph.links, _draws(graph))
    totals = np.bincount(graph.sources, links, len(graph.states)) + 1
    landings = np.bincount(graph.targets[graph.links], minlength=graph.n_nodes) / len(graph.links)
    stay, anywhere, lost = weights[1:, None] / totals
    return UnseenOutcomes(links / totals[graph.sources], stay, anywhere, lost, landings, weights[1])


def _draws(graph: Graph) -> np.ndarray:
    """Count each outcome's hits that come from the prior; the others repeat the pair's own.

    It would be one if a step settled a pair, and all if a state's actions were alike.
    """
    return np.sqrt(graph.hits)
