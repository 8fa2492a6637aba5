"""Checking stored trials by computing them again."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import astuple, dataclass

import numpy as np

from simudice_bench.errors import BenchError, check_integer
from simudice_bench.harness.entrants import Entrant
from simudice_bench.harness.lane import Lane, Trial
from simudice_bench.harness.local import count_jobs, run_locally
from simudice_bench.harness.progress import progress_bar
from simudice_bench.harness.protocol import Problem, prepare
from simudice_bench.harness.specs import Spec, parse_spec, registered_agents
from simudice_bench.results.trials import AgentTrials, Block, Setting, TrialKey, agree
from simudice_bench.seeding import stream


@dataclass(frozen=True)
class Recomputed:
    trials: int
    differences: list[str]


def registered_spec(stored: AgentTrials) -> Spec | None:
    """The stored spec, if it names an installed agent that needs no extra.

    A file or module that the results name is never imported on their word.
    """
    try:
        spec = parse_spec(stored.identity["spec"] or "")
    except BenchError:
        return None
    point = registered_agents().get(spec.target)
    return spec if point and not point.extras else None


def recompute(
    stored: AgentTrials, spec: Spec, sample: int | None, seed: int = 0, jobs: int | None = None
) -> Recomputed:
    """Fit `sample` of the stored trials again, or all of them, and check every stored score."""
    outcomes = dict(stored.outcomes())
    keys = list(outcomes)
    if sample is not None:
        order = stream("recompute", stored.name, check_integer("seed", seed)).permutation(len(keys))
        keys = [keys[i] for i in sorted(order[: check_integer("sample", sample, 1)])]
    problems = {each: prepare(each.id, block.sizes) for each, block in stored.blocks.items()}
    differences = [
        fault
        for each, block in stored.blocks.items()
        for fault in _audit(each, block, problems[each])
    ]
    if differences:
        return Recomputed(0, differences)
    entrant = Entrant(stored.name, spec)
    trials = [Trial(entrant, problems[key.setting], key.episodes, key.seed) for key in keys]
    with ExitStack() as stack:
        lanes = [stack.enter_context(closing(Lane())) for _ in range(count_jobs(jobs))]
        advance = stack.enter_context(progress_bar("Trials", len(trials)))
        for trial, report in stack.enter_context(closing(run_locally(trials, lanes))):
            key = TrialKey(trial.problem.setting, trial.episodes, trial.seed)
            old, new = outcomes[key], report.outcome
            if not agree(old.values, new.values):
                differences.append(
                    f"{key.setting.id}, {key.episodes} episodes, seed {key.seed}: stored "
                    f"{old.error or old.values}, recomputed {new.error or new.values}"
                )
            advance()
    return Recomputed(len(trials), sorted(differences))


def _audit(setting: Setting, block: Block, problem: Problem) -> Iterator[str]:
    references = slice(-3, None)
    if setting != problem.setting or not agree(
        astuple(setting)[references], astuple(problem.setting)[references]
    ):
        yield f"{setting.id}: the data, environment or protocol differs from this installation's"
    returns = block.metric("expected_return")
    scores = np.where(block.failed, 0.0, np.vectorize(problem.task.score)(np.nan_to_num(returns)))
    if not agree(block.metric("score"), scores):
        yield f"{setting.id}: a stored score does not follow from its return"
