"""How agents' results are shown."""

import numpy as np

from simudice_bench.report.presentation import Metric, Presentation
from simudice_bench.results.statistics import interquartile_mean, known_mean, worst_tenth
from simudice_bench.results.trials import Block, DatasetKey
from simudice_bench.tracks.agent_results import SCORE, Results, below_behavior
from simudice_bench.tracks.agents import agent_registry

OURS = ("plan-or-clone", "select")


def _score_levels(_: DatasetKey, block: Block) -> dict[str, float]:
    return {"optimum": 100, "behaviour": known_mean([block.metric("behavior_score")]), "floor": 0}


def _return_levels(setting: DatasetKey, _: Block) -> dict[str, float]:
    levels = setting.optimum, setting.behavior_return, setting.floor
    return dict(zip(("optimum", "behaviour", "floor"), levels, strict=True))


def _gap(block: Block) -> np.ndarray:
    return block.metric("training_score") - block.metric("score")


_TRAINING = Metric(
    "training_score",
    "Training score",
    "The score on the layouts that the data came from, where the score itself is on held-out ones.",
    bounds=SCORE.bounds,
)
_METRICS = (
    Metric(
        "score",
        "Score",
        "A learned policy's exact expected return, scaled so that 100 is the optimum and 0 is the "
        "floor (the best of acting at random or always taking one action), and clipped to that "
        "range. It is the mean over datasets, sizes and seeds.",
        bounds=SCORE.bounds,
        levels=_score_levels,
        companion=_TRAINING,
    ),
    _TRAINING,
    Metric(
        "generalisation_gap",
        "Gap",
        "The score on the layouts that the data came from, minus the score on held-out ones.",
        _gap,
        sign=-1,
        bounds=(-100, 100),
    ),
    Metric.of_measure(
        SCORE,
        "cvar",
        "Worst tenth",
        "The mean score of the worst tenth of the seeds in each dataset and size, averaged over "
        "these (CVaR).",
        summary=worst_tenth,
        levels=_score_levels,
    ),
    Metric(
        "improvement",
        "Improvement",
        "How much of the way from the behaviour (the policy that logged the data) to the optimum "
        "the return has come: 0 at the first, 1 at the second, and negative below the behaviour. "
        "Failed trials are left out.",
        digits=2,
        unit="in improvement",
        levels=lambda *_: {"optimum": 1, "behaviour": 0},
    ),
    Metric.share(
        "below_behavior",
        "Below behaviour",
        "The share of trials that failed, or whose return is below the behaviour's.",
        below_behavior,
        sign=-1,
        digits=0,
    ),
    Metric.of_measure(
        SCORE,
        "iqm",
        "IQM",
        "The interquartile mean: the mean score of the middle half of the trials.",
        summary=interquartile_mean,
        levels=_score_levels,
    ),
    Metric.share(
        "at_floor",
        "At floor",
        "The share of trials that score 0. The clip hides differences among them, which returns "
        "show.",
        lambda block: block.metric("score") == 0,
        sign=-1,
        digits=0,
    ),
    Metric(
        "expected_return",
        "Return",
        "The raw expected return, over the trials that did not fail. Each dataset has its own "
        "scale, so this is best read on one.",
        digits=3,
        unit="in return",
        levels=_return_levels,
    ),
    Metric.share(
        "success_rate",
        "Success",
        "The probability of reaching the goal, on the tasks that have one, over the trials that "
        "did not fail.",
        digits=0,
    ),
)

SHOWN_AGENTS = Presentation(
    Results,
    lambda: list(agent_registry().built_in),
    rival="simudice",
    metrics=_METRICS,
    failure="A failed trial scores 0.",
    badges=lambda agent: ["ours"] * (agent.name in OURS),
    tuned=True,
    overview=("generalisation_gap", "cvar", "improvement", "below_behavior"),
    glossary={"Ours": "Designed by this benchmark's authors, who also ran the other agents."},
)
