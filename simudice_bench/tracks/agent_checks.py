"""Quick checks that an agent will behave in the harness."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from simudice_bench.data.standard import read_frozen
from simudice_bench.errors import check_number
from simudice_bench.harness.caller import Answers
from simudice_bench.harness.methods import Method, make_methods
from simudice_bench.harness.runner import Runner
from simudice_bench.harness.track import Prepared
from simudice_bench.limits import MAX_TIMEOUT
from simudice_bench.tracks.agents import AGENTS


class Check(NamedTuple):
    claim: str
    passed: bool | None  # None if an earlier failure left nothing to check
    advice: str = ""


def check_agent(agent: Any, timeout: float = 60.0) -> list[Check]:
    """Fit a spec, function, class or object a few times, and say what holds. Nothing is scored."""
    check_number("timeout", timeout, 0, MAX_TIMEOUT, open_low=True)
    return list(_checks(make_methods([agent], AGENTS)[0].sendable(), timeout))


def _checks(agent: Method, timeout: float) -> Iterator[Check]:
    taxi, lake = (
        Prepared(read_frozen(f"simudice/{env}/eps40-v0").anonymous(), None, None)
        for env in ("taxi", "frozenlake-slippery")
    )
    first, second, other = (taxi, 20, 0), (taxi, 20, 1), (lake, 20, 0)

    def in_one_process(*trials: tuple[Prepared, int, int], salt: int = 0) -> list[Answers]:
        with closing(Runner(AGENTS, timeout)) as runner:
            return [runner.answer(agent, *trial, salt) for trial in trials]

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
    independent = _agree(fresh, again) and _agree(fresh_second, after_first)
    left = fresh.notes.left_state or after_first.notes.left_state
    stateless = independent and not left if repeats else None
    yield Check(
        "Keeps no state between trials",
        stateless,
        f"A fit {f'changes {left}' if left else 'depends on the fits before it'}. Keep state in "
        "local variables or on the instance, not in a module, a class or a file."
        * (stateless is False),
    )
    claim = "Survives a one-episode dataset"
    yield _succeeds(claim, single) if valid.passed else Check(claim, None)


def _succeeds(claim: str, fits: list[Answers]) -> Check:
    failures = [fit.notes.traceback or fit.errors[0] for fit in fits if fit.errors[0]]
    return Check(claim, not failures, failures[0] if failures else "")


def _agree(one: Answers, other: Answers) -> bool:
    return not one.errors[0] and np.array_equal(one.answers[0], other.answers[0])
