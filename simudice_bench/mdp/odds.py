"""Whether steps that are each possible are, taken together, too unlikely under a table.

Each check bets that the odds are otherwise, and measures its winnings as a likelihood ratio. Under
the table such a ratio is a martingale with mean 1, whatever policy chose the actions and whenever
it stopped. So the mean of the ratios passes 1 / FALSE_ALARMS with at most that probability (Ville's
inequality), and ratios of different pairs multiply, which pools their evidence.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import gammaln, logsumexp

from simudice_bench.mdp.dynamic_programming import optimal_values
from simudice_bench.mdp.table import Table

FALSE_ALARMS = 1e-6
CONCENTRATIONS = 4.0 ** np.arange(-1, 7)  # of Dirichlet odds around the table's
TILTS = np.outer((-1, 1), 2.0 ** np.arange(-6, 2)).ravel()
SHIFTS = 4.0 ** np.arange(-3, 2)  # of a mean reward, in standard deviations of the noise
SCALES = np.exp(TILTS)  # of the noise


def odds_fault(table: Table, outcomes: np.ndarray, rewards: np.ndarray) -> str | None:
    """Say what is wrong, if anything, with steps that had these (N,) outcomes and rewards."""
    outcomes, chances = _distinguishable(table, outcomes)
    hits = np.bincount(outcomes, minlength=len(chances))
    tries = np.bincount(table.pairs, hits, minlength=len(table.offsets) - 1)
    met = np.flatnonzero((tries[table.pairs] > 0) & (chances > 0))
    rows = np.unique(table.pairs[met], return_inverse=True)[1]
    future = optimal_values(table, 50, gamma=0.95).max(axis=1)[table.next_states[met]]
    worth = table.rewards[met] + future * ~table.terminated[met]
    counts = rows, chances[met], hits[met]
    ratios = [
        *(ratio for each in _other_odds(*counts) for ratio in _pooled(each, len(tries))),
        *_tilted(*counts, np.log(chances[met])),  # every pair slips more, or less
        *_tilted(*counts, _standardised(rows, chances[met], worth)),  # luck is better, or worse
    ]
    if _convincing(ratios, share=0.5):
        means = tries[table.pairs[met]] * chances[met]
        k = met[((hits[met] - means) ** 2 / (means + 1)).argmax()]
        state, action = divmod(int(table.pairs[k]), table.n_actions)
        return (
            f"its steps do not have the table's odds. For example, action {action} in state "
            f"{state} led to state {table.next_states[k]} in {hits[k]} of "
            f"{tries[table.pairs[k]]:.0f} tries, where the table gives {chances[k]:.3g}"
        )
    if table.reward_noise:
        alone = chances[outcomes] == table.probabilities[outcomes]
        errors = (rewards - table.rewards[outcomes])[alone] / table.reward_noise
        if _convincing(list(_other_noise(errors, outcomes[alone], len(chances))), share=0.25):
            return f"its rewards are not the table's, with noise of {table.reward_noise:g}"
    return None


def starts_differ(start: np.ndarray, initial_states: np.ndarray) -> bool:
    """Say whether these first states are too unlikely under the (S,) start distribution."""
    hits, possible = np.bincount(initial_states, minlength=len(start)), start > 0
    counts = np.zeros(possible.sum(), np.int64), start[possible], hits[possible]
    ratios = [each[0] for each in _other_odds(*counts)]
    return bool(hits[~possible].any()) or _convincing(ratios, share=0.25)


def _convincing(log_ratios: list[float], share: float) -> bool:
    """`share` is this check's part of the false alarms."""
    return bool(logsumexp(log_ratios) - np.log(len(log_ratios)) > -np.log(share * FALSE_ALARMS))


def _distinguishable(table: Table, outcomes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Under noise, outcomes that differ only in their reward count as the first of them."""
    if not table.reward_noise:
        return outcomes, table.probabilities
    keys = (table.pairs * table.n_states + table.next_states) * 2 + table.terminated
    firsts = np.searchsorted(keys, keys)
    return firsts[outcomes], np.bincount(firsts, table.probabilities, minlength=len(keys))


def _other_odds(rows: np.ndarray, chances: np.ndarray, hits: np.ndarray) -> Iterator[np.ndarray]:
    """Yield each row's log ratio, for odds of its own that are drawn from around the table's."""
    tries, seen = np.bincount(rows, hits), hits > 0
    rows, chances, hits = rows[seen], chances[seen], hits[seen]
    for weight in CONCENTRATIONS:
        terms = gammaln(weight * chances + hits) - gammaln(weight * chances)
        terms -= hits * np.log(chances)
        yield np.bincount(rows, terms) - gammaln(weight + tries) + gammaln(weight)


def _pooled(log_ratios: np.ndarray, n_rows: int) -> Iterator[float]:
    """Yield the log ratios for every row being wrong, for a tenth of them, and for about one."""
    yield log_ratios.sum()
    for share in (0.1, 1 / (n_rows + 1)):
        yield np.logaddexp(np.log1p(-share), np.log(share) + log_ratios).sum()


def _tilted(
    rows: np.ndarray, chances: np.ndarray, hits: np.ndarray, traits: np.ndarray
) -> Iterator[float]:
    """Yield log ratios for all odds times exp(tilt * trait). One visit to each pair will do."""
    tries, traits = np.bincount(rows, hits), traits.clip(-30, 30)
    for tilt in TILTS:
        totals = np.bincount(rows, chances * np.exp(tilt * traits))
        yield tilt * (hits @ traits) - tries @ np.log(totals)


def _standardised(rows: np.ndarray, chances: np.ndarray, values: np.ndarray) -> np.ndarray:
    gaps = values - np.bincount(rows, chances * values)[rows]
    return gaps / (np.sqrt(np.bincount(rows, chances * gaps**2))[rows] + 1e-9)


def _other_noise(errors: np.ndarray, outcomes: np.ndarray, n_outcomes: int) -> Iterator[float]:
    """Yield log ratios against standard normal errors: for another spread, or other means."""
    for scale in SCALES:
        yield -len(errors) * np.log(scale) + (errors @ errors) * (1 - scale**-2) / 2
    groups = np.unique(outcomes, return_inverse=True)[1]
    for each in (groups, np.zeros_like(groups)):
        sizes, sums = np.bincount(each), np.bincount(each, errors)
        for shift in SHIFTS:
            spread = 1 + sizes * shift**2
            yield from _pooled((shift * sums) ** 2 / spread / 2 - np.log(spread) / 2, n_outcomes)
