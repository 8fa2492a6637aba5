"""Learn how actions misfire, once for all states.

Each state has A *effects*, and each effect takes one link. Action a triggers effect k with a chance
noise[a, k] that is the same in every state, so a rarely seen state borrows the noise from the
others and has only to say which link each effect takes. Neither is observed. Metropolis moves
sample the links, and an EM step after each sweep fits the noise. Where moves can be undone, the
sampler also learns which effect tends to undo which.

Here each state has one more link, which stands for an unseen outcome. These follow the graph's.
"""

import math

import numpy as np

import simudice_bench as sb
from simudice_agents.plan_or_clone.graph import Graph

MAX_ACTIONS = 12  # past this, the A x A noise is too much to learn and to sample
MAX_CROWDED = 0.02  # share of the steps, in states with more links than effects
UNEXPLAINED = 0.002  # the chance allowed to an outcome that no effect leads to
CHAINS = 3  # one chain alone can settle on the wrong noise and be sure of it
WARM_UP, SAMPLES = 30, 10  # sweeps of each chain
MOVES = 2  # for each effect in a sweep
NOISE_PRIOR = 0.05  # pseudo-count of each action and effect
UNDO_FROM = 10  # the sweep; any earlier, neighbours would lock in each other's first guesses
# Prior weights of an effect's link, against 1 for a seen one that no other effect takes.
UNSEEN_WEIGHT, STAY_AGAIN_WEIGHT, REPEAT_WEIGHT = 0.3, 0.5, 0.02


def could_be_action_noise(graph: Graph) -> bool:
    """Whether the data shows the signs of misfiring.

    Some pair has two outcomes, two actions make the same move somewhere, and few states have more
    links than there are actions.
    """
    n_states, n_actions = graph.counts.shape
    crowded = graph.counts[np.bincount(graph.sources, minlength=n_states) > n_actions].sum()
    return bool(
        n_actions <= MAX_ACTIONS
        and len(graph.pairs) > np.count_nonzero(graph.counts)
        and np.any((np.bincount(graph.links) > 1) & (graph.sources != graph.targets))
        and crowded <= MAX_CROWDED * graph.counts.sum()
    )


def sample_chances(graph: Graph, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """(links + n, A) posterior mean and variance of the chance that each action takes each link."""
    (n_states, n_actions), n_links = graph.counts.shape, len(graph.sources)
    hits = np.zeros((n_links + n_states, n_actions))
    hits[graph.links, graph.pairs % n_actions] = graph.hits
    stays = graph.sources == graph.targets
    priors = np.full((len(hits), 2), math.log(UNSEEN_WEIGHT))  # of a first effect, and a further
    priors[:n_links, 0] = 0
    priors[:n_links, 1] = np.log(np.where(stays, STAY_AGAIN_WEIGHT, REPEAT_WEIGHT))
    keys = graph.sources * graph.n_nodes + graph.targets
    ways_back = graph.targets * graph.n_nodes + graph.sources
    back = np.minimum(np.searchsorted(keys, ways_back), n_links - 1)
    back = np.append(np.where((keys[back] == ways_back) & ~stays, back, -1), np.full(n_states, -1))
    bounds = np.searchsorted(graph.sources, np.arange(n_states + 1))
    links = hits, priors, back, bounds, graph.counts.sum(axis=1)

    total, squares = np.zeros((2, *hits.shape))
    for _ in range(CHAINS):
        noise = (np.eye(n_actions) + 1 / n_actions) / 2
        _run_chain(links, noise, (WARM_UP, SAMPLES, UNDO_FROM), total, squares, rng)
    mean = total / (CHAINS * SAMPLES)
    return mean, np.maximum(squares / (CHAINS * SAMPLES) - mean**2, 0)


@sb.compiled
def _run_chain(
    links: tuple,
    noise: np.ndarray,
    schedule: tuple,
    total: np.ndarray,
    squares: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Add each sample's chances to `total`, and their squares to `squares`."""
    hits, _, back, bounds, _ = links
    warm_up, samples, undo_from = schedule
    effects, undo_priors = _likeliest_links(hits, bounds), np.zeros(hits.shape)
    for sweep in range(warm_up + samples):
        # Counting only a few of a state's visits at first lets it leave a wrong assignment.
        counted = 10 * 100 ** (sweep / warm_up) if sweep < warm_up else np.inf
        chances = _chances(effects, noise, len(hits))
        _move(effects, chances, noise, undo_priors, links, counted, rng)
        _refit_noise(noise, effects, chances, hits)
        if sweep >= undo_from:
            undo_priors = _undo_priors(effects, back)
        if sweep >= warm_up:
            for link in range(len(hits)):
                for action in range(len(noise)):
                    total[link, action] += chances[link, action]
                    squares[link, action] += chances[link, action] ** 2


@sb.compiled
def _likeliest_links(hits: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Find each action's most frequent link, (n, A); an unseen outcome if it was never tried."""
    effects = np.empty((len(bounds) - 1, hits.shape[1]), np.int64)
    for state in range(len(effects)):
        for action in range(hits.shape[1]):
            best = bounds[-1] + state
            for link in range(bounds[state], bounds[state + 1]):
                if hits[link, action] > hits[best, action]:
                    best = link
            effects[state, action] = best
    return effects


@sb.compiled
def _chances(effects: np.ndarray, noise: np.ndarray, n_links: int) -> np.ndarray:
    """(links, A) the chance that each action takes each link."""
    chances = np.zeros((n_links, len(noise)))
    for state in range(len(effects)):
        for effect in range(len(noise)):
            for action in range(len(noise)):
                chances[effects[state, effect], action] += noise[action, effect]
    return chances


@sb.compiled
def _move(
    effects: np.ndarray,
    chances: np.ndarray,
    noise: np.ndarray,
    undo_priors: np.ndarray,
    links: tuple,
    counted: float,
    rng: np.random.Generator,
) -> None:
    """One sweep, in place. In turn, send an effect to another link or swap two effects' links."""
    hits, priors, _, bounds, visits = links
    n_actions = len(noise)
    for state in range(len(effects)):
        n_seen, heat = bounds[state + 1] - bounds[state], min(1.0, counted / visits[state])
        for move in range(MOVES * n_actions if n_seen else 0):
            swap = move % 2
            # One draw has digits enough for the effect, its new link and the verdict.
            draw = rng.random() * n_actions
            effect = int(draw)
            draw = (draw - effect) * (n_actions if swap else n_seen + 1)
            other = int(draw)
            old = effects[state, effect]
            if swap:
                new = effects[state, other]
            else:
                new = bounds[state] + other if other < n_seen else bounds[-1] + state
            if new == old:
                continue
            partner, gain = other * swap, 0.0
            for action in range(n_actions):
                shift = noise[action, effect] - swap * noise[action, partner]
                if hits[old, action] > 0:
                    gain += hits[old, action] * math.log(
                        1 - shift / (chances[old, action] + UNEXPLAINED)
                    )
                if hits[new, action] > 0:
                    gain += hits[new, action] * math.log(
                        1 + shift / (chances[new, action] + UNEXPLAINED)
                    )
            gain = heat * gain + undo_priors[new, effect] - undo_priors[old, effect]
            if swap:
                gain += undo_priors[old, partner] - undo_priors[new, partner]
            else:
                on_old = on_new = 0
                for each in range(n_actions):
                    on_old += effects[state, each] == old
                    on_new += effects[state, each] == new
                gain += priors[new, min(on_new, 1)] - priors[old, min(on_old - 1, 1)]
            if gain >= 0 or (gain > -30 and draw - other < math.exp(gain)):
                if swap:
                    effects[state, partner] = old
                effects[state, effect] = new
                for action in range(n_actions):
                    shift = noise[action, effect] - swap * noise[action, partner]
                    chances[old, action] = max(chances[old, action] - shift, 0.0)
                    chances[new, action] = max(chances[new, action] + shift, 0.0)


@sb.compiled
def _refit_noise(
    noise: np.ndarray, effects: np.ndarray, chances: np.ndarray, hits: np.ndarray
) -> None:
    """An EM step, in place, nudged so that every effect is equally likely under a random action."""
    tallies = np.zeros(noise.shape)
    for state in range(len(effects)):
        for effect in range(len(noise)):
            link = effects[state, effect]
            for action in range(len(noise)):
                tallies[action, effect] += hits[link, action] / (
                    chances[link, action] + UNEXPLAINED
                )
    for action in range(len(noise)):
        for effect in range(len(noise)):
            noise[action, effect] = noise[action, effect] * tallies[action, effect] + NOISE_PRIOR
    _normalise_rows(noise)
    _normalise_rows(noise.T)
    _normalise_rows(noise)


@sb.compiled
def _normalise_rows(table: np.ndarray) -> None:
    for row in range(len(table)):
        total = table[row].sum()
        for column in range(len(table)):
            table[row, column] /= total


@sb.compiled
def _undo_priors(effects: np.ndarray, back: np.ndarray) -> np.ndarray:
    """(links, A) log weight of each effect on a link, given the effects on its way back."""
    n_actions = effects.shape[1]
    members, undo_priors = np.zeros((len(back), n_actions)), np.zeros((len(back), n_actions))
    for state in range(len(effects)):
        for effect in range(n_actions):
            members[effects[state, effect], effect] = 1
    tallies = np.ones((n_actions, n_actions))
    for state in range(len(effects)):
        for effect in range(n_actions):
            link = back[effects[state, effect]]
            if link >= 0:
                for undone in range(n_actions):
                    tallies[effect, undone] += members[link, undone]
    _normalise_rows(tallies)
    for effect in range(n_actions):
        for undone in range(n_actions):
            tallies[effect, undone] = math.log(tallies[effect, undone] * n_actions)
    for state in range(len(effects)):
        for effect in range(n_actions):
            link = back[effects[state, effect]]
            if link >= 0:
                for undone in range(n_actions):
                    undo_priors[link, undone] += tallies[effect, undone]
    return undo_priors
