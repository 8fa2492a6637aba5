"""The off-policy evaluation track's trials: its target policies, and estimates of their values."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from simudice_bench.data.behavior import EPSILON, train_behavior
from simudice_bench.data.dataset import Dataset, Origin
from simudice_bench.data.loading import load_dataset
from simudice_bench.data.model import empirical_model
from simudice_bench.data.scoring import dataset_task
from simudice_bench.errors import BenchError, check_number
from simudice_bench.harness.entrants import Entrant
from simudice_bench.harness.fitter import one_line
from simudice_bench.harness.ope_entrants import load_estimator
from simudice_bench.mdp.occupancy import occupancy
from simudice_bench.mdp.policy import greedy_policy
from simudice_bench.mdp.task import Task
from simudice_bench.ope import estimate, true_value
from simudice_bench.results.ope_trials import (
    GAMMA,
    METRICS,
    TARGET_CHECKPOINTS,
    TARGET_EPSILONS,
    Grid,
    Source,
)
from simudice_bench.results.trials import rounded
from simudice_bench.seeding import array_checksum


@dataclass(frozen=True, eq=False)
class Exam:
    """A dataset, the policies to evaluate from it, and the exact answers."""

    source: Source
    data: Dataset  # of its origin, only the behaviour's probabilities
    policies: np.ndarray  # (targets, S, A)
    occupancies: np.ndarray  # (targets, S, A) in the true environment
    values: list[float]


def prepare_exam(dataset_id: str, env: Any = None) -> Exam:
    data = load_dataset(dataset_id)
    task, behavior = dataset_task(data, env), data.origin.behavior
    policies = target_policies(task, data.origin.behavior_q)
    values = [rounded(true_value(policy, task, GAMMA), 9) for policy in policies]
    if min(values) == max(values):
        raise BenchError(
            f"{dataset_id} cannot be scored: every target policy has the value {values[0]:g}. "
            "Use a task where the actions matter."
        )
    known = () if behavior is None else (behavior.round(9),)
    checksums = data.checksum, task.table.checksum, array_checksum(policies.round(9), *known)
    return Exam(
        Source(dataset_id, *checksums),
        replace(data, origin=Origin(behavior=behavior)),
        policies,
        np.array([occupancy(task.table, policy, GAMMA) for policy in policies]),
        values,
    )


def target_policies(task: Task, behavior_q: np.ndarray | None) -> np.ndarray:
    """(targets, S, A). A behaviour with no learned table is stood in for by a trained one."""
    q = behavior_q if behavior_q is not None and behavior_q.any() else train_behavior(task)
    early = [greedy_policy(train_behavior(task, count), EPSILON) for count in TARGET_CHECKPOINTS]
    return np.array([*(greedy_policy(q, epsilon) for epsilon in TARGET_EPSILONS), *early])


def sit_exam(
    exam: Exam, entrant: Entrant, grid: Grid, import_path: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """One estimator's (sizes, seeds, targets, metrics) values and its errors, on one dataset."""
    sys.path.extend([each for each in import_path if each not in sys.path])  # in a reused worker
    estimator, _ = load_estimator(entrant)
    shape = grid.shape[1:]
    values, errors = np.full((*shape, len(METRICS)), math.nan), np.full(shape, "", object)
    values[..., 0] = exam.values
    for size, seed in np.ndindex(shape[:2]):
        sample = exam.data.sample(grid.sizes[size], seed)
        frequencies = empirical_model(sample).counts / len(sample)
        for target in range(shape[2]):
            try:
                measured = _measure(estimator, sample, frequencies, exam, target)
                values[size, seed, target, 1:] = measured
            except (Exception, SystemExit) as error:
                errors[size, seed, target] = one_line(error)
    return values, errors


def _measure(
    estimator: Callable[..., Any], sample: Dataset, frequencies: np.ndarray, exam: Exam, target: int
) -> list[float]:
    """The METRICS after `true_value`."""
    behavior = sample.origin.behavior
    own = replace(sample, origin=Origin(behavior=None if behavior is None else behavior.copy()))
    result, truth = estimate(estimator, own, exam.policies[target], GAMMA), exam.occupancies[target]
    ratio_error = math.nan
    if result.ratios is not None:
        # Unseen pairs count too: their true occupancy is missed in full.
        ratio_error = abs(result.ratios * frequencies - truth).sum() / truth.sum()
    diagnostics = round(ratio_error, 9), result.uncovered, result.effective_sample_size
    value = check_number("The estimator's value", result.value)
    return [rounded(value, 9), *(rounded(each, 4) for each in diagnostics)]
