"""The page that shows a reproduction's plots and paired differences."""

import pandas as pd

from simudice_bench import __version__
from simudice_bench.report.tables import Numeric, TextTable, interval, number
from simudice_bench.studies.thesis.experiments import ENVS, EPSILONS, FIGURES, METRICS

_FORMATS = {"per_step_reward": "+.3f", "score": "+.1f"}
_INTRODUCTION = """\
# The SimuDICE thesis, reproduced

simudice-bench {version}, `--seeds {seeds}`. Each seed trains its own behaviour and logs its own
episodes. Every policy is scored exactly. Bands and ranges are 95% t-intervals over the seeds; one
seed gives none. [trials.csv](trials.csv) has every trial, and [means.csv](means.csv) each agent's
mean over the dataset sizes.
"""
_PUBLISHED = """\
## Distance from the published curves

The authors' figures are from the logs of Brita, Bongers and Oliehoek
(github.com/Catalin-2002/SimuDICE). [CSV](published_errors.csv)
"""
_DIFFERENCES = """\
## Paired differences

Agent minus baseline on the same episodes, averaged over the dataset sizes. The intervals hold one
at a time; [differences.csv](differences.csv) also has p-values adjusted within each topic.
"""


def summary_page(seeds: int, errors: pd.DataFrame, differences: pd.DataFrame) -> str:
    titles = {figure.name: figure.title for figure in FIGURES}
    titles["lambda"] = "SimuDICE at each λ, minus planning by counts alone"
    parts = [_INTRODUCTION.format(version=__version__, seeds=seeds)]
    parts += [
        f"## {title}\n\n![{title}]({name}.svg)\n\n[CSV]({name}.csv)\n"
        for name, title in titles.items()
    ]
    parts += [_PUBLISHED, errors_table(errors).markdown(), _DIFFERENCES]
    for topic in differences["topic"].unique():
        rows = differences[differences["topic"] == topic]
        parts += [f"### {topic.capitalize()}\n", _differences_table(rows).markdown()]
    return "\n".join(parts)


def errors_table(errors: pd.DataFrame) -> TextTable:
    wide = errors.pivot(index="agent", columns="epsilon", values="mean_absolute_error")
    return TextTable(
        ["Agent", *(f"Epsilon {epsilon:g}" for epsilon in wide.columns)],
        [[str(agent), *(number(error, ".2f") for error in row)] for agent, row in wide.iterrows()],
    )


def _differences_table(differences: pd.DataFrame) -> TextTable:
    rows = []
    for _, line in differences.groupby(["env", "metric", "agent", "baseline"], sort=False):
        env, metric, agent, baseline = line[["env", "metric", "agent", "baseline"]].iloc[0]
        names = ENVS[env], METRICS[metric], agent, baseline
        estimates = line[["mean", "low", "high"]].to_numpy()
        rows.append([*names, *(mean_with_interval(metric, *each) for each in estimates)])
    header = ["Environment", "Metric", "Agent", "Baseline", *(f"ε = {each:g}" for each in EPSILONS)]
    return TextTable(header, rows)


def mean_with_interval(metric: str, mean: float, low: float, high: float) -> str:
    number_format = _FORMATS[metric]
    return Numeric(f"{number(mean, number_format)} ({interval(low, high, number_format)})")
