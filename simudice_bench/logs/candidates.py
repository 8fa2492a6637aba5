"""The choice: the safest candidate, unless held-out episodes show that another is better.

Taking the highest held-out estimate often picks the luckiest candidate, not the best. So a
candidate must lead the safest by one standard error; docs/logs.md measures the result.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from simudice_bench.data.dataset import Dataset
from simudice_bench.errors import BenchError, one_or_many
from simudice_bench.logs.cross_fitting import Halves
from simudice_bench.methods.method import Method, make_methods
from simudice_bench.ope import Estimate
from simudice_bench.tracks.agents import AGENTS, agent_registry

BEHAVIOR = "behavior"
BEHAVIOR_SPEC = "bc[stochastic=true]"  # each action as often as the data has it
# Those that fall least below the true behaviour on little data, on the tuning suite.
SAFEST = ("plan-or-clone", "vi-lcb", "bc", BEHAVIOR)
CAUTION = 0.5  # of the margin of a 95% interval: about one standard error
TIE = 1e-9  # of the largest reward
# OptiDICE's own alpha falls as 1 / episodes, and its solver then takes seconds on a large log.
ON_LARGE_LOGS = {"optidice": "optidice[alpha=0.1]"}
LARGE_EPISODES, LARGE_STEPS = 500, 50_000


class Candidate(NamedTuple):
    method: Method
    held_out: list[Estimate]
    merit: float  # the highest is chosen
    error: str = ""


@dataclass(frozen=True)
class Select:
    """Fit every tabular agent, and keep the safest unless held-out episodes favour another."""

    tuning: ClassVar = "11 rules of choice on the tuning suite"

    def fit(self, data: Dataset, rng: np.random.Generator) -> np.ndarray:
        halves = Halves.of(data, int(rng.integers(2**63)))
        methods = make_candidates(default_agents(data))
        chosen = methods[0]
        if not halves.shortage():
            chosen = max(compare(methods, halves), key=lambda each: each.merit).method
        return halves.fit(chosen, halves.data)


def default_agents(data: Dataset) -> list[str]:
    """The built-in tabular agents and the behaviour."""
    names = [*agent_registry().defaults, BEHAVIOR]
    is_large = data.n_episodes > LARGE_EPISODES or len(data) > LARGE_STEPS
    return [ON_LARGE_LOGS.get(name, name) for name in names] if is_large else names


def make_candidates(agents: Any) -> list[Method]:
    """The methods, given as `benchmark` takes them or as "behavior". The safest comes first."""
    given: Any = list(map(_spec, one_or_many(agents)))
    if isinstance(agents, Mapping):
        given = {name: _spec(each) for name, each in agents.items()}
    methods = make_methods(given, agent_registry())
    clone = make_methods(BEHAVIOR_SPEC, agent_registry())[0].name
    methods = [replace(each, name=BEHAVIOR) if each.name == clone else each for each in methods]
    return sorted(methods, key=safety_rank)


def safety_rank(method: Method) -> int:
    """From 0 for the safest, to len(SAFEST) for an agent of which nothing is known."""
    return SAFEST.index(method.name) if method.is_trusted and method.name in SAFEST else len(SAFEST)


def compare(methods: list[Method], halves: Halves) -> Iterator[Candidate]:
    """One at a time, since the estimates of a large table take much memory."""
    safest: list[Estimate] | None = None
    is_enough, tie = not halves.shortage(), TIE * float(np.abs(halves.data.rewards).max())
    for method in methods:  # A wrong spec is the user's to mend, not a failed candidate.
        method.new_instance(AGENTS.interface)
    for method in methods:
        try:
            held_out = halves.held_out(method)
        except Exception as error:
            yield Candidate(method, [], -np.inf, describe_failure(error))
            continue
        if safest is not None:
            merit = _lead(held_out, safest) - tie if is_enough else -np.inf
        elif safety_rank(method) < len(SAFEST):
            safest, merit = held_out, 0.0
        else:
            lows = [each.return_interval()[0] for each in held_out]
            merit = _cautious([each.expected_return for each in held_out], lows)
        yield Candidate(method, held_out, merit)


def describe_failure(error: Exception) -> str:
    return str(error) if isinstance(error, BenchError) else f"{type(error).__name__}: {error}"


def _spec(agent: Any) -> Any:
    return BEHAVIOR_SPEC if isinstance(agent, str) and agent == BEHAVIOR else agent


def _lead(own: list[Estimate], safest: list[Estimate]) -> float:
    pairs = list(zip(own, safest, strict=False))
    gains = [mine.expected_return - other.expected_return for mine, other in pairs]
    if sum(gains) <= 0:  # it cannot win, so spare the intervals
        return sum(gains)
    return _cautious(gains, [mine.gain_over(other)[0] for mine, other in pairs])


def _cautious(estimates: list[float], lows: list[float]) -> float:
    """The mean of the halves' estimates, less about one standard error."""
    if not estimates:
        return 0.0
    margin = np.hypot.reduce(np.abs(np.subtract(estimates, lows))) / len(estimates)
    return float(np.mean(estimates) - CAUTION * margin)
