"""Running estimators over the off-policy evaluation track."""

import os
import sys
from collections.abc import Iterable
from concurrent.futures import BrokenExecutor
from dataclasses import replace
from typing import Any

import joblib
import numpy as np

from simudice_bench.data.suites import STANDARD_IDS
from simudice_bench.errors import BenchError, check_integer
from simudice_bench.harness.entrants import Entrant
from simudice_bench.harness.local import count_jobs
from simudice_bench.harness.ope_entrants import load_estimator, make_estimators
from simudice_bench.harness.ope_runner import Exam, prepare_exam, sit_exam
from simudice_bench.harness.progress import progress_bar
from simudice_bench.harness.protocol import choose_datasets, choose_sizes, fitting_sizes
from simudice_bench.limits import MAX_TRIALS
from simudice_bench.report.pages import write_pages
from simudice_bench.results import ope_trials as protocol
from simudice_bench.results.folder import Folder
from simudice_bench.results.ope_files import ESTIMATES, TRAINING, write_estimator
from simudice_bench.results.ope_results import OpeResults, read_ope_results
from simudice_bench.results.ope_trials import EstimatorTrials, Grid

TRAINED = "dualdice-minimax"


def benchmark_ope(
    estimators: Any = None,
    suite: str | None = None,
    *,
    datasets: Iterable[str] | None = None,
    episodes: Iterable[int] | int | None = None,
    seeds: int = protocol.SEEDS,
    jobs: int | None = None,
    out: str | os.PathLike | None = None,
    env: Any = None,
) -> OpeResults:
    """Score estimators against exact values and ratios, by default on every standard dataset.

    `estimators` maps names to specs or callables of (data, policy, gamma); it may also be a list of
    them, one of them, or None for the built-in ones. With `out`, trials and pages are written
    there. With `jobs=1`, everything runs in this process.
    """
    entrants = make_estimators(estimators)
    everything = suite is None and datasets is None
    ids = sorted(STANDARD_IDS if everything else choose_datasets(suite, datasets))
    sizes, seeds, jobs = choose_sizes(episodes), check_integer("seeds", seeds, 1), count_jobs(jobs)
    per_seed = len(entrants) * len(ids) * len(sizes or protocol.SIZES) * len(protocol.TARGETS)
    check_integer("The number of trials", per_seed * seeds, 1, MAX_TRIALS)
    folder = None if out is None else Folder(out)
    if folder:
        folder.check_ours()
    checkpoints = _checkpoints() if any(each.name == TRAINED for each in entrants) else []
    identities = {each: load_estimator(each)[1] for each in (*entrants, *checkpoints)}
    exams = [prepare_exam(dataset_id, env) for dataset_id in ids]
    smallest = min(exams, key=lambda exam: exam.data.n_episodes)
    sizes = fitting_sizes(sizes, protocol.SIZES, smallest.source.id, smallest.data.n_episodes)
    grid = Grid(tuple(exam.source for exam in exams), sizes, seeds)
    if folder:
        folder.claim()

    grids = dict.fromkeys(entrants, grid) | dict.fromkeys(checkpoints, grid.for_training)
    done = [
        EstimatorTrials(entrant.name, identities[entrant], grids[entrant], values, errors)
        for entrant, (values, errors) in zip(grids, _run(grids, exams, jobs), strict=True)
    ]
    results = OpeResults(done[: len(entrants)], done[len(entrants) :])
    if folder is None:
        return results
    with folder.locked():
        for place, group in ((ESTIMATES, results.estimators), (TRAINING, results.training)):
            for trials in group:
                write_estimator(folder.path / place, trials)
    write_pages(folder)
    return replace(results, beside=read_ope_results(folder).estimators)


def _checkpoints() -> list[Entrant]:
    return make_estimators(
        f"{TRAINED}[p={p:g},passes={passes}]"
        for p in protocol.TRAINING_POWERS
        for passes in protocol.TRAINING_PASSES
    )


def _run(grids: dict[Entrant, Grid], exams: list[Exam], jobs: int) -> list[list[np.ndarray]]:
    """Each estimator's values and errors, stacked over the datasets."""
    sent = {each if jobs == 1 else _sendable(each): grid for each, grid in grids.items()}
    tasks = [
        joblib.delayed(sit_exam)(exam, entrant, grid, sys.path)
        for entrant, grid in sent.items()
        for exam in exams
    ]
    parallel = joblib.Parallel(min(jobs, len(tasks)), return_as="generator", max_nbytes=None)
    answers = []
    with progress_bar("Estimates", len(tasks)) as advance:
        try:
            for answer in parallel(tasks):
                answers.append(answer)
                advance()
        except BrokenExecutor:
            raise BenchError(
                "A worker process died: an estimator crashed it or ran out of memory. "
                "Run the estimators one at a time to find which."
            ) from None
    groups = [answers[first : first + len(exams)] for first in range(0, len(tasks), len(exams))]
    return [[np.array(part) for part in zip(*group, strict=True)] for group in groups]


def _sendable(entrant: Entrant) -> Entrant:
    """A worker that an earlier run started may be in another folder, so paths go absolute."""
    spec = entrant.spec
    if spec is None or spec.file is None:
        return entrant.sendable()
    target = f"{spec.file.absolute()}:{spec.target.rpartition(':')[2]}"
    return replace(entrant, spec=replace(spec, target=target))
