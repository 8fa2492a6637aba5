"""Checking stored trials by computing them again."""

from contextlib import ExitStack, closing
from dataclasses import astuple, dataclass, replace

from simudice_bench.errors import BenchError, check_integer
from simudice_bench.harness.local import batches, count_jobs, run_locally
from simudice_bench.harness.methods import Method
from simudice_bench.harness.refitting import reopen
from simudice_bench.harness.runner import Runner
from simudice_bench.harness.specs import parse_spec
from simudice_bench.harness.track import Track, Trial
from simudice_bench.progress import progress_bar, spinner
from simudice_bench.results.trials import MethodTrials, agree
from simudice_bench.seeding import stream


@dataclass(frozen=True)
class Recomputed:
    trials: int
    differences: list[str]


def installed_method(stored: MethodTrials, track: Track) -> Method | None:
    """The stored spec's method, if it is an installed one that needs no extra.

    A file or module that the results name is never imported on their word.
    """
    try:
        spec = parse_spec(stored.identity["spec"] or "", track.registry())
    except BenchError:
        return None
    known = spec.short_name and not spec.needs_extra
    return replace(Method.of_spec(spec), name=stored.name) if known else None


def recompute(
    track: Track,
    work: dict[Method, MethodTrials],
    sample: int | None,
    seed: int = 0,
    jobs: int | None = None,
) -> dict[str, Recomputed]:
    """Run `sample` of each method's stored trials again, or all of them."""
    settings = {setting for stored in work.values() for setting, _ in stored.cells}
    with spinner("Opening the datasets"):
        sources = {setting: reopen(setting, track) for setting in settings}
        references = {
            s: astuple(track.dataset_key(source))[-3:] for s, source in sources.items() if source
        }
        outcomes = {method: stored.outcomes() for method, stored in work.items()}
    faults: dict[Method, list[str]] = {}
    trials: list[Trial] = []
    for method, stored in work.items():
        faults[method] = list(track.audit(stored)) + [
            f"{each.id}: the data, environment or protocol differs from this installation's"
            for each in {setting for setting, _ in stored.cells}
            if each not in references or not agree(astuple(each)[-3:], references[each])
        ]
        keys = [] if faults[method] else list(outcomes[method])
        if sample is not None:
            order = stream("recompute", stored.name, check_integer("seed", seed)).permutation(
                len(keys)
            )
            keys = [keys[i] for i in sorted(order[: check_integer("sample", sample, 1)])]
        trials += [Trial(method, source, key) for key in keys if (source := sources[key.dataset])]
    with ExitStack() as stack:
        runners = [stack.enter_context(closing(Runner(track))) for _ in range(count_jobs(jobs))]
        advance = stack.enter_context(progress_bar("Trials", len(trials)))
        reports = run_locally(batches(trials, len(runners)), runners)
        for (method, _, key), (new, _) in stack.enter_context(closing(reports)):
            if not (old := outcomes[method][key]).matches(new):
                was, now = (next(filter(None, each.errors), each.values) for each in (old, new))
                faults[method].append(f"{key}: stored {was}, recomputed {now}")
            advance()
    return {
        method.name: Recomputed(sum(trial.method is method for trial in trials), sorted(found))
        for method, found in faults.items()
    }
