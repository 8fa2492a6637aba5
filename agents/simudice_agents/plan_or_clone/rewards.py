"""What each step pays, apart from its noise, and what an untried action may pay.

A reward is a sum of effects: of its action, its state, the node it lands on, its pair, its link and
its own outcome. Each kind of effect is Gaussian, with the variance that suits the data. So a noisy
mean is drawn towards those of similar steps, and an exact one stays as it is.
"""

from dataclasses import dataclass

import numpy as np

import simudice_bench as sb
from simudice_agents.plan_or_clone.graph import Graph

RARE = 0.5  # an action is rare if tried in under this share of the states that the commonest is
POOLED_STEPS = 5  # the weight of all pairs' noise in one pair's
PASSES = 8
ACTION, STATE, LANDING, PAIR, LINK = range(5)


@dataclass(frozen=True)
class Untried:
    typical: float  # the median reward
    means: np.ndarray  # (A,)
    variances: np.ndarray  # (A,)


@dataclass(frozen=True)
class Rewards:
    outcomes: np.ndarray  # (outcomes,) posterior means
    pairs: np.ndarray  # (n, A) the effects that go with a pair, wherever it leads
    guesses: np.ndarray  # (n, A) the same, but the cautious guess where the pair is untried
    variances: np.ndarray  # (n, A) of the guesses
    landings: np.ndarray  # (nodes,) effects
    links: np.ndarray  # (links,) effects


def guess_untried(graph: Graph, typical: float, scale: float) -> Untried:
    """An action pays what it paid in other states, leaving out rewards above the median.

    The behaviour sought those, so they overstate what the action pays elsewhere. Where steps cost,
    a rare action is suspected of costing the most.
    """
    worst = -scale if graph.rewards.min() < 0 else 0.0
    shares = (graph.rewards <= typical) * graph.hits / graph.counts.ravel()[graph.pairs]
    pairs, totals = (graph.by_pair(each).sum(axis=0) for each in (shares, shares * graph.rewards))
    suspicion = np.maximum(0, RARE - pairs / (pairs.max() + 1))
    means = (totals + suspicion * worst) / (pairs + suspicion)
    return Untried(typical, means, ((typical - worst) / (pairs + 1)) ** 2)


def fit_rewards(graph: Graph, untried: Untried) -> Rewards:
    (n_states, n_actions), tried = graph.counts.shape, graph.counts > 0
    states, actions = np.divmod(graph.pairs, n_actions)
    groups = np.array([actions, states, graph.targets[graph.links], graph.pairs, graph.links])
    sizes = [n_actions, n_states, graph.n_nodes, graph.counts.size, len(graph.sources)]
    noise, mean = noise_variances(graph), graph.rewards.mean()
    unit = float(np.abs(graph.rewards - mean).max()) or 1.0
    errors = noise.ravel()[graph.pairs] / graph.hits / unit**2
    bounds = np.cumsum([0, *sizes])
    residuals, spreads = (graph.rewards - mean) / unit, np.empty(len(sizes))
    flat = np.zeros(bounds[-1])
    own = _fit_effects(errors, groups + bounds[:-1, None], bounds, (flat, residuals, spreads))
    effects = np.split(flat * unit, bounds[1:-1])
    in_state = effects[STATE][:, None]
    pairs = mean + effects[ACTION] + in_state + effects[PAIR].reshape(tried.shape)
    prior = (spreads[PAIR] + own) * unit**2
    variances = prior * noise / (prior * np.maximum(graph.counts, 1) + noise)
    return Rewards(
        outcomes=graph.rewards - unit * residuals * errors / (own + errors),
        pairs=pairs,
        guesses=np.where(tried, pairs, untried.means + in_state),
        variances=np.where(tried, variances, untried.variances),
        landings=effects[LANDING],
        links=effects[LINK],
    )


def noise_variances(graph: Graph) -> np.ndarray:
    """(n, A) the variance of one outcome's rewards, from the pair's repeats and from all pairs'."""
    repeats = graph.counts - graph.by_pair()
    weights = 1 / (repeats + POOLED_STEPS)
    pooled = np.vdot(weights, graph.scatter) / (np.vdot(weights, repeats) or 1.0)
    return weights * (graph.scatter + POOLED_STEPS * pooled)


@sb.compiled
def _fit_effects(errors: np.ndarray, groups: np.ndarray, bounds: np.ndarray, fit: tuple) -> float:
    """Fit the effects, residuals and kinds' variances; return that of an outcome's own effect.

    Kind k has the effects `bounds[k]:bounds[k + 1]`, and `groups[k]` names each outcome's. A pass
    refits each kind to what the others leave, and updates its variance by MacKay's rule.
    """
    effects, residuals, spreads = fit
    n_kinds, n = groups.shape
    total = (residuals**2).mean() + 1e-12
    floor, own = 0.02 * total, total / (n_kinds + 1)  # no variance may collapse to zero
    spreads[:] = own
    variances = np.zeros(bounds[-1])
    for _ in range(PASSES):
        weights = 1 / (own + errors)
        precisions, sums, shared = np.zeros(bounds[-1]), np.zeros(bounds[-1]), np.zeros(n)
        for kind in range(n_kinds):
            for i in range(n):
                j = groups[kind, i]
                residuals[i] += effects[j]
                precisions[j] += weights[i]
                sums[j] += weights[i] * residuals[i]
            squares, settled = floor, 1.0
            for j in range(bounds[kind], bounds[kind + 1]):
                variances[j] = 1 / (precisions[j] + 1 / spreads[kind])
                effects[j] = sums[j] * variances[j]
                squares += effects[j] ** 2
                settled += precisions[j] * variances[j]
            spreads[kind] = squares / settled
            for i in range(n):
                residuals[i] -= effects[groups[kind, i]]
                shared[i] += variances[groups[kind, i]]
        squares, settled = floor, 1.0
        for i in range(n):
            squares += (own * weights[i] * residuals[i]) ** 2
            settled += own * weights[i] * max(0.0, 1 - shared[i] * weights[i])
        own = squares / settled
    return own
