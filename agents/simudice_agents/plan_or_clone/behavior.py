"""What the behaviour prefers, and how far its preferences can be trusted."""

import numpy as np
from scipy.special import gammaln

CONCENTRATIONS = np.geomspace(0.02, 200, 17)  # of a Dirichlet, from one action to all alike
EXPECTED_SLOPE, SLOPE_WEIGHT = 0.6, 5.0  # the prior of the regression in `trust`
MIN_TRUST, MAX_TRUST = 0.1, 1.25


def preferences(counts: np.ndarray, smoothing: float) -> np.ndarray:
    """(n, A) the log of each action's probability under the behaviour, less the favourite's.

    Each state's probabilities have a Dirichlet prior, as even as makes the counts likeliest, so no
    form of behaviour is assumed. A behaviour that explores much has smaller differences but need
    not know less, so they are divided by roughly their spread under that prior.
    """
    concentration = likeliest_concentration(counts)
    weights = counts + concentration
    logs = np.log(weights / weights.sum(axis=1, keepdims=True) + smoothing)
    return (logs - logs.max(axis=1, keepdims=True)) * np.sqrt(concentration + 0.5)


def likeliest_concentration(counts: np.ndarray) -> float:
    """The concentration with the best Dirichlet-multinomial likelihood, under a weak prior."""

    def rising(start: np.ndarray, steps: np.ndarray) -> np.ndarray:
        lengths, repeats = np.unique(steps, return_counts=True)
        return (gammaln(start[:, None] + lengths) - gammaln(start[:, None])) @ repeats

    totals = rising(counts.shape[1] * CONCENTRATIONS, counts.sum(axis=1))
    prior = -(np.log(CONCENTRATIONS) ** 2) / 50  # decides only where no state was visited twice
    return float(
        CONCENTRATIONS[(rising(CONCENTRATIONS, counts[counts > 0]) - totals + prior).argmax()]
    )


def trust(
    preference: np.ndarray,
    q: np.ndarray,
    variances: np.ndarray,
    counts: np.ndarray,
    unseen_chances: np.ndarray,
) -> float:
    """Measure how well `preference` predicts Q among tried actions: 1 as expected, near 0 if not.

    It is the slope of a regression, with Q in units of its spread in each state. The model has
    already shrunk each Q by its chance of an unseen outcome, so that weights only the denominator.
    """
    tried = counts > 0
    weights = tried * (1 - unseen_chances)
    shares = weights / (weights.sum(axis=1, keepdims=True) + 1e-300)

    def mean(table: np.ndarray) -> np.ndarray:
        return np.einsum("sa,sa->s", shares, table)[:, None]

    x, y = preference - mean(preference), q - mean(q)
    y /= np.sqrt(mean(y**2 + variances)) + 1e-300 + ~tried
    products = np.vdot(tried * x, y) + SLOPE_WEIGHT * EXPECTED_SLOPE
    slope = products / (np.vdot(weights * x, x) + SLOPE_WEIGHT)
    return float(np.clip(slope / EXPECTED_SLOPE, MIN_TRUST, MAX_TRUST))
