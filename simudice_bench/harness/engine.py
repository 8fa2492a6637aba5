"""`run`, `ope`, `tune` and `reproduce` all run their trials here."""

import logging
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import cycle, islice

from simudice_bench.harness.batch import ask_caller
from simudice_bench.harness.caller import Caller
from simudice_bench.harness.grids import Grid, Trial
from simudice_bench.harness.host import Job
from simudice_bench.harness.identity import Identity
from simudice_bench.harness.options import Options
from simudice_bench.harness.pool import Pool, open_pool
from simudice_bench.harness.resume import EarlierTrials
from simudice_bench.harness.shared_files import SharedFileError, SharedFiles
from simudice_bench.harness.track import Track
from simudice_bench.methods.method import Method
from simudice_bench.progress import progress_bar, spinner
from simudice_bench.results.trials import MethodTrials, Outcomes

log = logging.getLogger("simudice_bench")


def run_trials(
    track: Track,
    methods: list[Method],
    grids_of: Callable[[Method], list[Grid]],
    options: Options,
    meanwhile: Callable[[], None] = lambda: None,
) -> list[MethodTrials]:
    """Run each method on its grids, and add the trials to the folder.

    The workers start while `grids_of` runs, and `meanwhile` runs while they work.
    """
    if folder := options.folder:
        folder.check_ours()
        folder.read_all(track.schema)  # damage should stop a run before it starts
    with open_pool(options) as pool, ExitStack() as stack:
        engine = Engine(track, methods, options, pool)
        grids = {method: grids_of(method) for method in engine.identities}
        earlier, pending = {}, list[Trial]()
        outcomes: dict[Method, Outcomes] = {method: {} for method in engine.identities}
        if folder:
            folder.claim()
            stack.enter_context(folder.reserve(track.schema, [each.name for each in methods]))
        with spinner("Checking the stored trials"):
            for method, identity in engine.identities.items():
                trials = [trial for grid in grids[method] for trial in grid.trials(method)]
                if folder:
                    earlier[method] = EarlierTrials(folder, track, method, identity)
                    outcomes[method] = earlier[method].reusable(trials, options.resume, engine.run)
                pending += [trial for trial in trials if trial.key not in outcomes[method]]
        stack.enter_context(ThreadPoolExecutor(1)).submit(meanwhile)
        try:
            with progress_bar("Trials", len(pending)) as advance:
                for method, new in engine.run(pending):
                    outcomes[method] |= new
                    if folder:
                        earlier[method].write_journal(new)
                    advance(len(new))
        except SharedFileError as error:
            for method in earlier.keys() & error.methods:
                earlier[method].delete_journal()
            raise
        for method, stored in earlier.items():
            stored.store(outcomes[method])
        return [each.trials(track.schema, outcomes[m]) for m, each in engine.identities.items()]


class Engine:
    """Checks the methods and learns their identities, while the workers load the first ones."""

    def __init__(self, track: Track, methods: list[Method], options: Options, pool: Pool) -> None:
        job = Job(track, options.timeout, options.caches, uuid.uuid4().hex)
        methods = [method.pickled() for method in methods]
        if not options.scheduler:
            first = list(filter(job.is_direct, methods)) or methods[:1]
            for method in islice(cycle(first), pool.workers):
                pool.submit(ask_caller, job, Caller.load, method)
        self.identities: dict[Method, Identity] = {}
        with closing(Caller(job)) as caller, progress_bar("Loading", len(methods)) as advance:
            for method in methods:
                if method.is_trusted:  # a worker imports it anyway, so this process need not
                    found = pool.submit(ask_caller, job, Caller.describe, method).result()
                else:
                    found = caller.describe(method, with_code=bool(options.scheduler))
                identity = Identity(method, found, job.caches)
                self.identities[replace(method, code=found.code)] = identity
                advance()
        self._job, self._pool = job._replace(began=time.time()), pool
        self._files, self._failed = SharedFiles(options.folder), set[Method]()

    def run(self, trials: list[Trial]) -> Iterator[tuple[Method, Outcomes]]:
        """Yield some of a method's outcomes at a time, in the order that they finish."""
        for batch, report in self._pool.map(self._job, trials):
            found: dict[Method, Outcomes] = defaultdict(dict)
            for (method, _, key), (outcome, cause, files) in zip(batch, report.trials, strict=True):
                for use in files:
                    self._files.add(use, (method, key), report.worker)
                if cause and method not in self._failed:
                    self._failed.add(method)
                    text = "%s failed on %s. A failed trial counts as the worst.\n%s"
                    log.warning(text, method.name, key, cause)
                found[method][key] = outcome
            for method, outcomes in found.items():
                self.identities[method].add(report.inputs)
                yield method, outcomes
