"""How estimators' results are shown."""

from collections import defaultdict

from simudice_bench.report.drawing import Axis, Line, Panel
from simudice_bench.report.presentation import Metric, Presentation
from simudice_bench.results.folder import Folder
from simudice_bench.results.statistics import known_mean
from simudice_bench.tracks import estimator_results as scores
from simudice_bench.tracks.estimators import ESTIMATES, TRAINED, TRAINING

NEEDS_BEHAVIOR = "needs probabilities"


def _training_panels(folder: Folder) -> list[Panel]:
    """The minimax solver's error pass by pass, on the datasets that all its checkpoints have."""
    checkpoints = folder.read_all(TRAINING.schema)
    if not checkpoints or not (scope := frozenset.intersection(*(c.scope for c in checkpoints))):
        return []
    runs: dict[float, dict[int, float]] = defaultdict(dict)
    for each in checkpoints:
        settings = each.identity["parameters"]
        grids = [scores.errors(each.block(setting, (size,))) for setting, size in sorted(scope)]
        runs[settings["p"]][settings["passes"]] = known_mean(grids)
    passes = sorted({number for run in runs.values() for number in run})
    lines = [
        Line(f"p = {p:g}", sorted(run), [run[number] for number in sorted(run)])
        for p, run in sorted(runs.items())
    ]
    title = f"{TRAINED} in training, on {len({setting for setting, _ in scope})} datasets"
    return [Panel(title, Axis("Passes", log=True, ticks=passes), Axis("Error", 0), lines)]


_METRICS = (
    Metric.of_measure(
        scores.ERROR,
        "error",
        "Error",
        "Each estimator predicts the values of fixed target policies from logged episodes. Its "
        "error is the distance from the exact value, as a share of the spread between the best "
        "and the worst target, capped at 1. Lower is better.",
    ),
    Metric.share(
        "coverage",
        "Coverage",
        "The share of its 95% intervals that hold the exact value. A wide interval covers easily, "
        "so read it with the width.",
        scores.coverages,
    ),
    Metric(
        "mean_width",
        "Mean width",
        f"Of its 95% intervals, as a share of the spread, each capped at {scores.WIDEST:g}.",
        scores.widths,
        sign=-1,
        bounds=(0, scores.WIDEST),
        digits=2,
        unit="in width",
    ),
    Metric.of_measure(
        scores.INTERVAL_SCORE,
        "interval_score",
        "Interval score",
        "One figure for width and coverage together: Winkler's score x, which is the width plus 40 "
        "times any distance by which the interval misses, as x / (1 + x). Lower is better.",
    ),
    Metric(
        "rank_correlation",
        "Rank correlation",
        "Spearman's, between the estimated and the true values of the targets.",
        scores.rank_correlations,
        bounds=(-1, 1),
        digits=2,
        unit="in rank correlation",
    ),
    Metric(
        "regret",
        "Regret",
        "The true value that is lost by picking the target with the highest estimate, as a share "
        "of the spread.",
        scores.regrets,
        sign=-1,
        bounds=(0, 1),
        digits=3,
        unit="in regret",
    ),
    Metric.share(
        "at_cap",
        "At cap",
        "The share of estimates whose error reaches 1. The cap hides how wild they are.",
        lambda block: (scores.target_errors(block) == 1).mean(axis=-1),
        sign=-1,
    ),
)

SHOWN_ESTIMATORS = Presentation(
    scores.OpeResults,
    lambda: list(ESTIMATES.registry().built_in),
    rival="model-based",
    metrics=_METRICS,
    failure="A failed estimate counts as the worst possible.",
    badges=lambda each: [NEEDS_BEHAVIOR] * bool(each.identity.get("needs_behavior")),
    prefix="ope-",
    overview=("coverage", "mean_width", "interval_score", "rank_correlation", "regret"),
    glossary={
        NEEDS_BEHAVIOR.capitalize(): "The estimator is given the probability with which each "
        "logged action was chosen. Many real logs do not have it.",
    },
    further_panels=_training_panels,
)
