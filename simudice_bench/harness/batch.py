"""A batch is some trials of one source and seed. A worker draws, asks and scores them."""

import os
import pickle
import socket
import threading
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from simudice_bench.data.draws import Draw
from simudice_bench.harness.caller import Caller
from simudice_bench.harness.file_use import FileUse
from simudice_bench.harness.grids import Trial
from simudice_bench.harness.host import Job
from simudice_bench.harness.track import Prepared, Track
from simudice_bench.methods.method import Method
from simudice_bench.results.trials import Outcome

BATCHES_PER_WORKER = 8  # at least, where they can be split, so that none waits long for the last

_callers: dict[int, Caller] = {}  # by thread, of which a cluster's worker may have several


class Report(NamedTuple):
    trials: list[tuple[Outcome, str, list[FileUse]]]  # with any traceback, and each case's files
    inputs: dict[Path, str]
    worker: tuple


def batches(trials: list[Trial], job: Job, workers: int) -> Iterator[list[Trial]]:
    """Trusted methods share each draw. Any other takes a draw whole, smallest sample first."""
    groups: dict[str, dict[tuple, list[Trial]]] = defaultdict(lambda: defaultdict(list))
    for trial in sorted(trials, key=lambda each: each.key.episodes):
        method, source, key = trial
        group, owner = ("", "") if job.is_direct(method) else (method.group, method.token)
        groups[group][source.id, key.seed, owner, id(source)].append(trial)
    for group, draws in groups.items():
        most = len(trials) if group else max(1, len(trials) // (BATCHES_PER_WORKER * workers))
        for _, batch in sorted(draws.items()):
            yield from (batch[first : first + most] for first in range(0, len(batch), most))


def run_batch(job: Job, source: bytes, seed: int, trials: list[tuple[Method, int]]) -> Report:
    """Run each method on its number of episodes, from the pickled source's draw for `seed`."""
    track, caller = job.track, _caller(job)
    prepared = _prepared(track, _draw(source, seed))
    done = []
    for episodes, alike in groupby(trials, lambda trial: trial[1]):
        questions = track.questions(prepared, episodes, seed)
        for method, _ in alike:
            outcome, cause, files = Outcome([], []), "", []
            for question in questions:
                answer, use = caller.answer(method, question)
                outcome.values.append(
                    track.row(answer.value, answer.error, prepared.truth, question.case)
                )
                outcome.errors.append(answer.error)
                cause = cause or answer.cause
                files += [use] if use else []
            done.append((outcome, cause, files))
    report = Report(done, caller.inputs, (socket.gethostname(), os.getpid(), threading.get_ident()))
    caller.end_draw()
    return report


def load_early(job: Job, method: Method) -> None:
    _caller(job).load(method)


def close_callers() -> None:
    while _callers:
        _callers.popitem()[1].close()


def _caller(job: Job) -> Caller:
    caller = _callers.setdefault(threading.get_ident(), Caller(job))
    if caller.job.token != job.token:  # a cluster's worker outlives a run that is killed
        caller.close()
    caller.job = job
    return caller


# Batches come source by source and seed by seed, and a frozen source gives every seed one draw.
_source = lru_cache(maxsize=1)(pickle.loads)


@lru_cache(maxsize=1)
def _draw(source: bytes, seed: int) -> Draw:
    return _source(source).draw(seed)


@lru_cache(maxsize=1)
def _prepared(track: Track, draw: Draw) -> Prepared:
    return track.prepare(draw)
