"""Quick checks that an agent will behave in the harness."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.standard import read_frozen
from simudice_bench.errors import check_number
from simudice_bench.harness.entrants import Entrant, make_entrants
from simudice_bench.harness.fitter import Fit
from simudice_bench.harness.lane import Lane
from simudice_bench.limits import MAX_TIMEOUT


class Check(NamedTuple):
    claim: str
    passed: bool | None  # None if an earlier failure left nothing to check
    advice: str = ""


def check_agent(agent: Any, timeout: float = 60.0) -> list[Check]:
    """Fit a spec, function, class or object a few times, and say what holds. Nothing is scored."""
    check_number("timeout", timeout, 0, MAX_TIMEOUT, open_low=True)
    return list(_checks(make_entrants([agent])[0].sendable(), timeout))


def _checks(entrant: Entrant, timeout: float) -> Iterator[Check]:
    taxi = read_frozen("simudice/taxi/eps40-v0").anonymous()
    lake = read_frozen("simudice/frozenlake-slippery/eps40-v0").anonymous()
    first, second, other = (taxi, 20, 0), (taxi, 20, 1), (lake, 20, 0)

    def in_one_process(*trials: tuple[Dataset, int, int], salt: int = 0) -> list[Fit]:
        with closing(Lane(timeout)) as lane:
            return [lane.fit(entrant, *trial, salt) for trial in trials]

    fresh, after_first, again = in_one_process(first, second, first)
    fresh_second = in_one_process(second)[0]
    fresh_other, *single = in_one_process(other, (lake, 1, 0), (taxi, 1, 0))
    valid = _succeeds("Returns a valid policy", [fresh, fresh_second, fresh_other])
    yield valid

    repeats = _agree(fresh, in_one_process(first, salt=1)[0]) if valid.passed else None
    yield Check(
        "Repeats under one seed",
        repeats,
        "Two fits with one seed differ. Draw all randomness from the `rng` argument, and seed any "
        "other library from it." * (repeats is False),
    )
    stateless = _agree(fresh, again) and _agree(fresh_second, after_first) if repeats else None
    yield Check(
        "Keeps no state between trials",
        stateless,
        "A fit depends on the fits before it. Keep state in local variables or on the instance, "
        "not in a module, a class or a file." * (stateless is False),
    )
    claim = "Survives a one-episode dataset"
    yield _succeeds(claim, single) if valid.passed else Check(claim, None)


def _succeeds(claim: str, fits: list[Fit]) -> Check:
    failures = [fit.details or fit.error for fit in fits if fit.error]
    return Check(claim, not failures, failures[0] if failures else "")


def _agree(one: Fit, other: Fit) -> bool:
    if one.policy is None or other.policy is None:
        return False
    return np.array_equal(one.policy, other.policy)
