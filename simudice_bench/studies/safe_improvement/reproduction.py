"""Running the two experiments and writing their folder."""

import pandas as pd

from simudice_bench import __version__
from simudice_bench.report.drawing import Axis, Line, Panel, draw, svg
from simudice_bench.report.tables import TextTable
from simudice_bench.studies.safe_improvement.experiments import EXPERIMENTS, STATISTICS, Experiment
from simudice_bench.studies.safe_improvement.summaries import claims_table, curves_table, estimates
from simudice_bench.studies.safe_improvement.track import SAFETY
from simudice_bench.studies.study import Files, Part, Study, claims_text

PAGE = "safe-improvement.md"
SEEDS = 1_000  # so that the worst 1% is ten runs
_INTRODUCTION = """\
# Safe policy improvement, reproduced

simudice-bench {version}, `--seeds {seeds}`. Improvement is 0 at the behaviour's discounted value
and 1 at the optimal one. The worst 1% is the mean of that share of the seeds, rounded up. Bands and
ranges are 95% bootstrap intervals over the seeds. [curves.csv](curves.csv) has the figures' points,
and [trials.csv](trials.csv) every trial.
"""
_HEADING = "Each method's improvement minus its rival's, averaged over the sizes:"


def _parts(seeds: int) -> list[Part]:
    return [Part(each.specs.values(), each.source, each.sizes, seeds) for each in EXPERIMENTS]


def _labelled(rows: pd.DataFrame) -> pd.DataFrame:
    parts = [
        rows[rows["dataset"] == each.source.id].assign(
            experiment=each.title,
            method=rows["method"].map({spec: label for label, spec in each.specs.items()}),
            size=rows["episodes"] * each.unit[1],
        )
        for each in EXPERIMENTS
    ]
    columns = ["experiment", "method", "size", "seed", *SAFETY.schema.metrics]
    return pd.concat(parts, ignore_index=True)[columns]


def _summary(trials: pd.DataFrame) -> tuple[str, TextTable]:
    return _HEADING, claims_text(claims_table(estimates(trials)), "+.2f")


def _files(trials: pd.DataFrame) -> Files:
    found = estimates(trials)
    curves, claims = curves_table(found), claims_table(found)
    page = [_INTRODUCTION.format(version=__version__, seeds=trials["seed"].nunique())]
    page += [f"## {each.title}\n\n![{each.title}]({each.name}.svg)\n" for each in EXPERIMENTS]
    page.append(f"## Claims\n\n{_HEADING} [claims.csv](claims.csv)\n")
    page.append(claims_text(claims, "+.2f").markdown())
    return {
        "curves.csv": curves.round(4),
        "claims.csv": claims.round(4),
        **{f"{each.name}.svg": _figure(curves, each) for each in EXPERIMENTS},
        PAGE: "\n".join(page),
    }


def _figure(curves: pd.DataFrame, experiment: Experiment) -> str:
    panels, own = [], curves[curves["experiment"] == experiment.title]
    for statistic in STATISTICS:
        lines = [
            Line(str(method), rows["size"], rows["improvement"], rows["low"], rows["high"])
            for method, rows in own[own["statistic"] == statistic].groupby("method", sort=False)
        ]
        x, y = Axis(experiment.unit[0], log=True), Axis("Improvement")
        panels.append(Panel(f"{experiment.title}, {statistic}", x, y, lines, {"": 0.0}))
    return svg(draw(panels))


SAFETY_STUDY = Study(SAFETY, PAGE, SEEDS, _parts, _labelled, _files, _summary)
