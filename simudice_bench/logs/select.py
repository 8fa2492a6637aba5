"""From a dataset to a policy and an honest estimate of its return."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from simudice_bench.data.dataset import Dataset
from simudice_bench.errors import BenchError, check_integer
from simudice_bench.logs import returns
from simudice_bench.logs.candidates import (
    SAFEST,
    compare,
    default_agents,
    describe_failure,
    make_candidates,
    safety_rank,
)
from simudice_bench.logs.choice import Choice
from simudice_bench.logs.cross_fitting import Halves, undiscounted_estimate
from simudice_bench.methods.method import Method
from simudice_bench.progress import progress_bar

COLUMNS = ["agent", *returns.Return._fields, "in_sample", "error"]


class _Refit(NamedTuple):
    row: tuple  # of the table
    merit: float
    policy: np.ndarray | None


def select(data: Dataset, agents: Any = None, seed: int = 0) -> Choice:
    """Choose among agents by their returns on episodes that they were not fitted on.

    `agents` are given as `benchmark` takes them, and "behavior" copies the logged actions. By
    default they are that and every built-in tabular agent. `seed` splits the episodes in two.
    """
    if not isinstance(data, Dataset):
        raise BenchError(
            f"select takes a Dataset, not {type(data).__name__}. Get one from Dataset.from_file, "
            "Dataset.from_frame or simudice_bench.load_dataset."
        )
    methods = make_candidates(default_agents(data) if agents is None else agents)
    halves = Halves.of(data, check_integer("seed", seed))
    rows, best = [], None
    with progress_bar("Fitting agents", len(methods)) as advance:
        for refit in _refits(methods, halves):
            rows.append(refit.row)
            if refit.policy is not None and (best is None or refit.merit > best.merit):
                best = refit
            advance()
    if best is None or best.policy is None:
        failures = " ".join(f"{row[0]}: {row[-1].rstrip('.')}." for row in rows[:3])
        raise BenchError(f"No agent gave a policy. {failures}")
    name, expected_return, low, high, *_ = best.row
    table = pd.DataFrame(rows, columns=COLUMNS).assign(chosen=lambda table: table.agent == name)
    table = table.sort_values("expected_return", ascending=False, kind="stable", ignore_index=True)
    logged = float(returns.logged_returns(halves.data).mean())
    reference = logged, returns.estimated_behavior_return(halves.data), halves.shortage()
    return Choice(name, best.policy, expected_return, low, high, table, *reference, data=data)


def _refits(methods: list[Method], halves: Halves) -> Iterator[_Refit]:
    limits = returns.return_limits(halves.data)
    for method, held_out, merit, error in compare(methods, halves):
        try:
            policy = None if error else halves.fit(method, halves.data)
        except Exception as failure:
            policy, error = None, describe_failure(failure)
        if policy is None:
            yield _Refit((method.name, *[math.nan] * 4, error), merit, None)
            continue
        # The safest candidate is not chosen for its estimate, so luck does not inflate that.
        is_default = method is methods[0] and safety_rank(method) < len(SAFEST)
        in_sample = undiscounted_estimate(halves.data, policy)
        found = returns.refitted_return(
            in_sample, held_out, limits, rivals=1 if is_default else len(methods)
        )
        yield _Refit((method.name, *found, in_sample.expected_return, ""), merit, policy)
