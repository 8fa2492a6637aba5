"""What each action may lead to, and how sure the data is of it.

A pair's outcomes have a Dirichlet posterior. Its prior comes from the noise that all states share
(`action_noise`), and the prior's strength is the one that makes the counts likeliest. Some chance
is left for a *surprise*: an outcome not yet seen from the state.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

import simudice_bench as sb
from simudice_agents.action_noise import STRAY, Links, sample_chances

MAX_SHARING_ACTIONS = 12  # past this, the A x A noise is too much to learn and to sample
MAX_CROWDED = 0.05  # share of the steps, in states with more outcomes than effects
STRENGTHS = np.geomspace(0.1, 10_000, 11)  # of the prior, in steps
# Prior weights of an effect's outcome, against 1 for a seen one that no other effect has.
SURPRISE_WEIGHT, STAY_AGAIN_WEIGHT, REPEAT_WEIGHT = 0.3, 0.5, 0.02


@dataclass(frozen=True)
class Beliefs:
    pairs: np.ndarray  # (outcomes,), as are the next four
    targets: np.ndarray  # the next state; S for a termination
    rewards: np.ndarray
    chances: np.ndarray
    variances: np.ndarray  # of the chances
    surprises: np.ndarray  # (S, A) the chance of any other outcome
    surprise_variances: np.ndarray  # (S, A)


def infer_beliefs(
    model: sb.EmpiricalModel, untried_rewards: np.ndarray, share: bool, rng: np.random.Generator
) -> Beliefs:
    """The posterior. Without `share`, the prior expects nothing but surprises."""
    noisy = len(model.pairs) > model.seen.sum()
    if share and noisy and _could_be_action_noise(model):
        prior, hits = _shared_prior(model, untried_rewards, rng)
    else:
        targets = np.where(model.terminated, model.n_states, model.next_states)
        never, always = np.zeros(len(targets)), np.ones(model.counts.shape)
        prior = Beliefs(model.pairs, targets, model.rewards, never, never, always, 0 * always)
        hits = model.outcome_counts
    # Where no pair ever had two outcomes, one step is taken to settle a pair.
    strength = _likeliest_strength(prior.chances, hits, model.counts) if noisy else 1e-12
    visits = model.counts.ravel()[prior.pairs]
    return Beliefs(
        prior.pairs,
        prior.targets,
        prior.rewards,
        *_updated(prior.chances, prior.variances, strength, hits, visits),
        *_updated(prior.surprises, prior.surprise_variances, strength, 0, model.counts),
    )


def _could_be_action_noise(model: sb.EmpiricalModel) -> bool:
    """Misfiring actions give a state at most as many outcomes as there are actions."""
    n_links = np.bincount(np.unique(_link_keys(model)) // (2 * model.n_states + 1))
    crowded = model.counts[np.flatnonzero(n_links > model.n_actions)].sum() / model.counts.sum()
    return model.n_actions <= MAX_SHARING_ACTIONS and crowded <= MAX_CROWDED


def _link_keys(model: sb.EmpiricalModel) -> np.ndarray:
    """(outcomes,) state * (2 S + 1) + end, where the end is s', or S + s' for a termination."""
    ends = model.next_states + model.n_states * model.terminated
    return model.pairs // model.n_actions * (2 * model.n_states + 1) + ends


def _updated(
    mean: np.ndarray, variance: np.ndarray, strength: float, hits: np.ndarray | int, n: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A chance's mean and variance after `hits` in `n` steps, from a prior that is unsure too."""
    chance = np.minimum((hits + strength * mean) / (n + strength), 1)
    inherited = (strength / (n + strength)) ** 2 * variance
    return chance, inherited + chance * (1 - chance) / (n + strength + 1)


def _likeliest_strength(chances: np.ndarray, hits: np.ndarray, counts: np.ndarray) -> float:
    """The strength with the best Dirichlet-multinomial likelihood: low if the prior fits badly."""
    strengths, seen = STRENGTHS[:, None], hits > 0
    expected = strengths * (chances[seen] + STRAY)
    outcomes = gammaln(hits[seen] + expected) - gammaln(expected)
    totals = gammaln(counts[counts > 0] + strengths) - gammaln(strengths)
    return float(STRENGTHS[(outcomes.sum(axis=1) - totals.sum(axis=1)).argmax()])


def _shared_prior(
    model: sb.EmpiricalModel, untried_rewards: np.ndarray, rng: np.random.Generator
) -> tuple[Beliefs, np.ndarray]:
    """A prior in which any action may take any link of its state, and the hits of its outcomes."""
    n_states, n_actions = shape = model.counts.shape
    states, actions = np.divmod(model.pairs, n_actions)
    visited, width = np.unique(states), 2 * n_states + 1
    # Sorting these keys groups the links by state, each state's surprise last.
    seen_keys = _link_keys(model)
    keys = np.union1d(seen_keys, visited * width + width - 1)
    sources, ends = np.divmod(keys, width)
    links, surprise, stays = np.searchsorted(keys, seen_keys), ends == width - 1, ends == sources

    hits = np.zeros((len(keys), n_actions))
    hits[links, actions] = model.outcome_counts
    first = np.where(surprise, SURPRISE_WEIGHT, 1)
    further = np.select([surprise, stays], [SURPRISE_WEIGHT, STAY_AGAIN_WEIGHT], REPEAT_WEIGHT)
    bounds = np.append(0, np.flatnonzero(surprise) + 1)
    ways_back = np.where(stays | (ends >= n_states), -1, ends * width + sources)
    two_way = np.array(np.intersect1d(keys, ways_back, return_indices=True)[1:])
    priors = np.log(np.column_stack([first, further]))
    chances, variances = sample_chances(Links(hits, bounds, priors, two_way), rng)

    # A move pays what it paid under other actions. What staying put costs depends on the action.
    totals = np.bincount(links, model.rewards * model.outcome_counts, minlength=len(keys))
    link_rewards = totals / np.maximum(hits.sum(axis=1), 1)
    rewards = np.where(stays[:, None], untried_rewards, link_rewards[:, None])
    rewards[links, actions] = model.rewards

    surprises, surprise_variances = np.ones(shape), np.zeros(shape)
    surprises[visited], surprise_variances[visited] = chances[surprise], variances[surprise]
    pairs = sources[:, None] * n_actions + np.arange(n_actions)
    targets = np.broadcast_to(np.minimum(ends, n_states)[:, None], pairs.shape)
    seen = ~surprise
    prior = Beliefs(
        pairs[seen].ravel(),
        targets[seen].ravel(),
        rewards[seen].ravel(),
        chances[seen].ravel(),
        variances[seen].ravel(),
        surprises,
        surprise_variances,
    )
    return prior, hits[seen].ravel()
