"""Running the experiment and writing its folder."""

import pandas as pd

from simudice_bench import __version__
from simudice_bench.envs.continuing_taxi import NAME
from simudice_bench.ope import true_value
from simudice_bench.report.drawing import Axis, Line, Panel, draw, svg
from simudice_bench.report.tables import TextTable
from simudice_bench.studies.dualdice.claims import claims_table, errors_table, training_table
from simudice_bench.studies.dualdice.policies import trained_policies
from simudice_bench.studies.dualdice.trials import GAMMA, LENGTHS, MIDDLE, TAXI, parts
from simudice_bench.studies.study import Files, Study, claims_text

PAGE = "dualdice.md"
SEEDS = 50
_HEADING = "The claims of DualDICE's slides. Errors are absolute; 50 x 100 is trajectories x steps."
_PAGE = """\
# DualDICE on the continuing Taxi, reproduced

simudice-bench {version}, `--seeds {seeds}`. At gamma {gamma}, the behaviour's exact value is
{behavior:.3f} and the target's {target:.3f}. Bands and ranges are 95% intervals over the seeds.
[errors.csv](errors.csv) and [training.csv](training.csv) have the figures' points, and
[trials.csv](trials.csv) every trial.

## Error against the number of trajectories

![Error against the number of trajectories](trajectories.svg)

## Error against their length

![Error against the length of trajectories](length.svg)

## The minimax solver during training

![Distance from the exact solver against passes](training.svg)

## Claims

{heading} [claims.csv](claims.csv)

{claims}"""


def _labelled(rows: pd.DataFrame) -> pd.DataFrame:
    lengths = rows["dataset"].str.rpartition("-")[2].astype(int)
    trials = rows.assign(trajectories=rows["episodes"], length=lengths)
    return trials[["estimator", "trajectories", "length", "seed", *TAXI.schema.metrics]]


def _summary(trials: pd.DataFrame) -> tuple[str, TextTable]:
    return _HEADING, claims_text(claims_table(trials), "+.4f")


def _files(trials: pd.DataFrame) -> Files:
    errors, training, claims = errors_table(trials), training_table(trials), claims_table(trials)
    behavior, target = (true_value(each, NAME, GAMMA) for each in trained_policies())
    page = _PAGE.format(
        version=__version__,
        seeds=trials["seed"].nunique(),
        gamma=GAMMA,
        behavior=behavior,
        target=target,
        heading=_HEADING,
        claims=claims_text(claims, "+.4f").markdown(),
    )
    tables = {"errors": errors, "training": training, "claims": claims}
    return {
        **{f"{name}.csv": table.round(6) for name, table in tables.items()},
        "trajectories.svg": _figure(errors, "trajectories", "length", "{} steps each"),
        "length.svg": _figure(errors, "length", "trajectories", "{} trajectories"),
        "training.svg": _training_figure(training),
        PAGE: page,
    }


def _figure(errors: pd.DataFrame, along: str, across: str, title: str) -> str:
    x = Axis(along.capitalize(), log=True, ticks=LENGTHS)
    y = Axis("Root-mean-square error", 0.7 * errors["rmse"].min(), 1.5 * errors["rmse"].max(), True)
    panels = []
    for fixed, own in errors.groupby(across):
        lines = [
            Line(str(name), rows[along], rows["rmse"], rows["low"], rows["high"])
            for name, rows in own.groupby("estimator", sort=False)
        ]
        panels.append(Panel(title.format(fixed), x, y, lines))
    return svg(draw(panels, columns=2))


def _training_figure(training: pd.DataFrame) -> str:
    lines = [Line(f"p = {p:g}", r["passes"], r["distance"]) for p, r in training.groupby("p")]
    x, y = Axis("Most passes", log=True), Axis("Distance from the exact solver", log=True)
    return svg(draw([Panel("{} trajectories of {} steps".format(*MIDDLE), x, y, lines)]))


DUALDICE_STUDY = Study(TAXI, PAGE, SEEDS, parts, _labelled, _files, _summary)
