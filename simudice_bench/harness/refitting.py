"""Running finished trials again, to learn whether a method still gives the same results."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Literal

from simudice_bench.data.sources import Source, open_source
from simudice_bench.data.suites import FRESH
from simudice_bench.errors import BenchError
from simudice_bench.harness.runner import Report
from simudice_bench.harness.track import Track, Trial
from simudice_bench.results.trials import DatasetKey, Outcome, TrialKey
from simudice_bench.seeding import stream

MOST_REFITS = 8
RunAnew = Callable[[list[Trial]], list[Report]]  # in order, and in a new worker
Finding = Literal["same", "different", "random"]


def refit(
    trials: list[Trial],
    outcomes: Mapping[TrialKey, Outcome],
    run: RunAnew,
    *,
    may_fail: bool = False,
) -> Finding:
    """`random` where two new workers disagree with each other, so that refitting tells nothing."""
    first = [report.outcome for report in run(trials)] if trials else []
    if all(
        new.matches(outcomes[trial.key]) or (may_fail and any(new.errors))
        for trial, new in zip(trials, first, strict=True)
    ):
        return "same"
    second = [report.outcome for report in run(trials)]
    return "different" if all(map(Outcome.matches, first, second)) else "random"


def few_of(keys: Iterable[TrialKey]) -> list[TrialKey]:
    """A third of them, up to a limit, and the same ones each time."""
    ordered = sorted(keys)
    count = min(max(1, len(ordered) // 3), MOST_REFITS)
    return [ordered[i] for i in sorted(stream("refit").permutation(len(ordered))[:count])]


def reopen(setting: DatasetKey, track: Track) -> Source | None:
    """The source of stored trials, if this machine can still make it from its id."""
    with suppress(BenchError):
        source = open_source(setting.id.removesuffix(FRESH), fresh=setting.id.endswith(FRESH))
        return source if track.dataset_key(source) == setting else None
    return None
