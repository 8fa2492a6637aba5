"""The errors of the trials, and what they say of each claim in the authors' slides."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from simudice_bench.results.statistics import MeanInterval, stratified_interval
from simudice_bench.studies.dualdice.trials import (
    AGNOSTIC,
    DUALDICE,
    ESTIMATORS,
    LENGTHS,
    MIDDLE,
    MOST,
    NUMBERS,
    ORACLE,
    PASSES,
    SOLVERS,
)
from simudice_bench.studies.study import verdict

LEAST = NUMBERS[0], LENGTHS[0]
CLOSE = 0.02  # in value: a fifth of the gap between the behaviour and the target
SAME = 1e-3  # in value, between two solvers of one problem


class Claim(NamedTuple):
    claim: str
    measurement: str
    result: float
    low: float
    high: float
    verdict: str


def errors_table(trials: pd.DataFrame) -> pd.DataFrame:
    """Each estimator's root-mean-square error at each number and length of trajectories."""
    rows = [
        (label, number, length, *_root_mean_square(_errors(trials, spec, (number, length))))
        for label, spec in ESTIMATORS.items()
        for number in NUMBERS
        for length in LENGTHS
    ]
    return pd.DataFrame(
        rows, columns=["estimator", "trajectories", "length", "rmse", "low", "high"]
    )


def training_table(trials: pd.DataFrame) -> pd.DataFrame:
    """The minimax solver's mean distance from the exact solver's value."""
    rows = [(p, passes, _gaps(trials, spec).mean()) for (p, passes), spec in SOLVERS.items()]
    return pd.DataFrame(rows, columns=["p", "passes", "distance"])


def claims_table(trials: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame([*_method_claims(trials), *_accuracy_claims(trials)])


def _method_claims(trials: pd.DataFrame) -> Iterator[Claim]:
    mean, low, high = stratified_interval([abs(_errors(trials, ORACLE, MOST))])
    yield Claim(
        "True ratios give the value",
        f"Error at {_cell(MOST)}, under {CLOSE}",
        *(mean, low, high),
        verdict(CLOSE - high, CLOSE - low),
    )
    exact = ESTIMATORS[AGNOSTIC]
    ratio_errors = [_rows(trials, exact, cell)["ratio_error"].to_numpy() for cell in (MOST, MIDDLE)]
    yield _below_zero(
        "Its residuals are the ratios",
        f"Ratio error, {_cell(MOST)} minus {_cell(MIDDLE)}",
        ratio_errors[0] - ratio_errors[1],
    )
    yield _below_zero(
        "It needs no behaviour policy",
        f"Error, {_cell(MOST)} minus {_cell(MIDDLE)}",
        abs(_errors(trials, exact, MOST)) - abs(_errors(trials, exact, MIDDLE)),
    )
    for p, claim in (2, "The Fenchel form"), (1.5, "Any convex function"):
        gap = float(_gaps(trials, SOLVERS[p, PASSES[-1]]).max())
        measurement = f"Minimax (p = {p}) against exact"
        word = "holds" if gap < SAME else "open"
        yield Claim(f"{claim} will do", measurement, gap, np.nan, np.nan, word)


def _accuracy_claims(trials: pd.DataFrame) -> Iterator[Claim]:
    for label, spec in list(ESTIMATORS.items())[2:]:
        for cell in LEAST, MIDDLE, MOST:
            own, rival = (abs(_errors(trials, each, cell)) for each in (ESTIMATORS[DUALDICE], spec))
            claim = f"It beats {label.lower()}"
            yield _below_zero(claim, f"Error minus theirs at {_cell(cell)}", own - rival)


def _below_zero(claim: str, measurement: str, differences: np.ndarray) -> Claim:
    mean, low, high = stratified_interval([differences])
    return Claim(claim, measurement, mean, low, high, verdict(-high, -low))


def _root_mean_square(errors: np.ndarray) -> MeanInterval:
    """The interval is that of the mean square's logarithm, so that it stays above zero."""
    mean, _, high = stratified_interval([errors**2])
    factor = np.exp((high - mean) / mean / 2)
    return MeanInterval(mean**0.5, mean**0.5 / factor, mean**0.5 * factor)


def _gaps(trials: pd.DataFrame, solver: str) -> np.ndarray:
    own = _errors(trials, solver, MIDDLE)
    return abs(own - _errors(trials, ESTIMATORS[AGNOSTIC], MIDDLE)[: len(own)])


def _errors(trials: pd.DataFrame, spec: str, cell: tuple[int, int]) -> np.ndarray:
    rows = _rows(trials, spec, cell)
    return (rows["value"] - rows["true_value"]).to_numpy()


def _rows(trials: pd.DataFrame, spec: str, cell: tuple[int, int]) -> pd.DataFrame:
    wanted = trials[["estimator", "trajectories", "length"]] == [spec, *cell]
    return trials[wanted.all(axis=1)].sort_values("seed")


def _cell(cell: tuple[int, int]) -> str:
    return "{} x {}".format(*cell)
