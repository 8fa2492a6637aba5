"""Learn how actions misfire, once for all states.

Each state has A *effects*, and each effect leads to one outcome. Action a triggers effect k with a
chance noise[a, k] that is the same in every state, so a rarely seen state borrows the noise from
the others and has only to say which outcome each effect has. Neither is observed. Metropolis moves
sample the outcomes, and an EM step after each sweep fits the noise. Where moves can be undone, the
sampler also learns which effect tends to undo which.

A *link* is a state and an outcome seen from it. Each state's last link stands for every outcome
not seen yet.
"""

from dataclasses import dataclass

import numpy as np

import simudice_bench as sb

STRAY = 0.002  # the chance allowed to an outcome that no effect leads to
CHAINS = 3  # one chain alone can settle on the wrong noise and be sure of it
WARM_UP, SAMPLES = 30, 10  # sweeps of each chain
MOVES = 2  # for each effect in a sweep
NOISE_PRIOR = 0.05  # pseudo-count of each action and effect
UNDO_FROM = 10  # the sweep; any earlier, neighbours would lock in each other's first guesses


@dataclass(frozen=True)
class Links:
    hits: np.ndarray  # (links, A) logged steps
    bounds: np.ndarray  # state `i` owns the links `bounds[i]:bounds[i + 1]`
    priors: np.ndarray  # (links, 2) log weight of the link's first effect, and of each further one
    two_way: np.ndarray  # (2, n) links, and beneath each the link that leads back


def sample_chances(links: Links, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """(links, A) posterior mean and variance of the chance that each action takes each link."""
    hits, bounds = links.hits, links.bounds
    n_actions = hits.shape[1]
    visits = np.add.reduceat(hits.sum(axis=1), bounds[:-1])
    total, squares = np.zeros((2, *hits.shape))
    for _ in range(CHAINS):
        noise = (np.eye(n_actions) + 1 / n_actions) / 2
        effects, pulls = _likeliest_links(hits, bounds), np.zeros(hits.shape)
        for sweep in range(WARM_UP + SAMPLES):
            # Counting only a few of a state's visits at first lets it leave a wrong assignment.
            counted = 10 * 100 ** (sweep / WARM_UP) if sweep < WARM_UP else np.inf
            heat = np.minimum(1, counted / visits)
            draws = rng.random((len(visits), MOVES * n_actions, 3))
            _move(effects, bounds, (hits, links.priors, pulls, noise), heat, draws)
            members = np.zeros(hits.shape)
            members[effects, np.arange(n_actions)] = 1
            chances = members @ noise.T
            noise = _balanced(noise * ((hits / (chances + STRAY)).T @ members) + NOISE_PRIOR)
            if sweep >= UNDO_FROM:
                pulls = _undo_pulls(members, *links.two_way)
            if sweep >= WARM_UP:
                total += chances
                squares += chances**2
    mean = total / (CHAINS * SAMPLES)
    return mean, np.maximum(squares / (CHAINS * SAMPLES) - mean**2, 0)


def _undo_pulls(members: np.ndarray, forth: np.ndarray, back: np.ndarray) -> np.ndarray:
    """(links, A) log weight of each effect on a link, given the effects on its way back."""
    tallies = members[back].T @ members[forth] + 1
    pulls = np.zeros(members.shape)
    pulls[forth] = members[back] @ np.log(tallies / tallies.mean(axis=1, keepdims=True))
    return pulls


def _balanced(tallies: np.ndarray) -> np.ndarray:
    """Rows that sum to 1, nudged so that every effect is equally likely under a random action."""
    noise = tallies / tallies.sum(axis=1, keepdims=True)
    noise /= noise.sum(axis=0)
    return noise / noise.sum(axis=1, keepdims=True)


@sb.compiled
def _likeliest_links(hits: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """(states, A) each action's most frequent link; the state's last if it was never tried."""
    effects = np.empty((len(bounds) - 1, hits.shape[1]), np.int64)
    for state in range(len(effects)):
        for action in range(hits.shape[1]):
            best = bounds[state + 1] - 1
            for link in range(bounds[state], bounds[state + 1]):
                if hits[link, action] > hits[best, action]:
                    best = link
            effects[state, action] = best
    return effects


@sb.compiled
def _move(
    effects: np.ndarray, bounds: np.ndarray, tables: tuple, heat: np.ndarray, draws: np.ndarray
) -> None:
    """One sweep, in place. In turn, send an effect to another link or swap two effects' links."""
    n_actions = effects.shape[1]
    for state in range(len(effects)):
        links, n_links = effects[state], bounds[state + 1] - bounds[state]
        for move in range(draws.shape[1]):
            effect = int(draws[state, move, 0] * n_actions)
            if move % 2:
                partner = int(draws[state, move, 1] * n_actions)
                new = links[partner]
            else:
                partner, new = effect, bounds[state] + int(draws[state, move, 1] * n_links)
            old = links[effect]
            if new == old:
                continue
            before = _log_posterior(links, old, new, tables, heat[state])
            links[partner] = old
            links[effect] = new
            after = _log_posterior(links, old, new, tables, heat[state])
            if draws[state, move, 2] >= np.exp(after - before):
                links[partner] = new
                links[effect] = old


@sb.compiled
def _log_posterior(links: np.ndarray, first: int, second: int, tables: tuple, heat: float) -> float:
    """The two links' terms, given that the state's effects lead to `links`."""
    hits, priors, pulls, noise = tables
    total = 0.0
    for link in (first, second):
        further = 0
        for effect in range(len(links)):
            if links[effect] == link:
                total += priors[link, further] + pulls[link, effect]
                further = 1
        for action in range(len(links)):
            if hits[link, action] > 0:
                chance = STRAY
                for effect in range(len(links)):
                    chance += noise[action, effect] * (links[effect] == link)
                total += heat * hits[link, action] * np.log(chance)
    return total
