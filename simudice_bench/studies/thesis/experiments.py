"""What is run and what is compared, as data."""

from dataclasses import dataclass

from simudice_bench.studies.thesis.published import PUBLISHED_EPSILONS, PUBLISHED_VARIANTS
from simudice_bench.studies.thesis.variants import (
    FLAT_RATIOS,
    Q_LEARNING,
    dyna_q,
    simudice,
    variant,
)

ENVS = {"taxi": "Taxi", "frozenlake": "FrozenLake", "cliffwalking": "CliffWalking"}
EPSILONS = (0.1, 0.4, 0.7)
SIZES = (*range(25, 500, 50), 500)  # episodes, as in the authors' logs
LAMBDAS = (0.01, 0.1, 1, 10, 100, 1000)
# The thesis's metric, and the benchmark's. On CliffWalking the first is -1 both for the best path
# and for standing still.
METRICS = {"per_step_reward": "Per-step reward", "score": "Score"}


@dataclass(frozen=True)
class PanelRow:
    """One row of a figure: a panel for each epsilon, and in it a labelled curve for each agent."""

    env: str
    curves: dict[str, str]
    note: str = ""
    metric: str = "per_step_reward"


@dataclass(frozen=True)
class ThesisFigure:
    name: str  # of its files
    title: str
    rows: tuple[PanelRow, ...]
    epsilons: tuple[float, ...] = EPSILONS


@dataclass(frozen=True)
class Contrast:
    """A paired difference, `agent` minus `baseline`, that bears on `topic`."""

    topic: str
    env: str
    agent: str
    baseline: str


def _formulas(scale_ratios: bool) -> dict[str, str]:
    formulas = {f"Formula {n}": simudice(formula=n, scale_ratios=scale_ratios) for n in (1, 2, 3)}
    return {**formulas, "Dyna-Q, all pairs": dyna_q("all"), "Dyna-Q, seen pairs": dyna_q("seen")}


_ALGORITHMS = {
    "SimuDICE, 20 steps": simudice(),
    "SimuDICE, 10 steps": simudice(planning_steps=10),
    "Dyna-Q (all pairs), 20 steps": dyna_q("all"),
    "Dyna-Q (all pairs), 10 steps": dyna_q("all", 10),
    "Q-learning": Q_LEARNING,
}
_AS_PUBLISHED = dict(zip(_ALGORITHMS, reversed(PUBLISHED_VARIANTS.values()), strict=True))
_STEPS = {f"{n} steps": simudice(planning_steps=n) for n in (5, 10, 20, 40)}
_ITERATIONS = {f"Iterations: {n}": simudice(iterations=n) for n in (1, 3, 10)}
_CONTROLS = {
    "SimuDICE": simudice(),
    "Dyna-Q, by counts": dyna_q("counts"),
    "Dyna-Q, all pairs": dyna_q("all"),
    "Dyna-Q, seen pairs": dyna_q("seen"),
}

PUBLISHED = ThesisFigure(
    "published",
    "With the authors' settings: our curves and the published ones",
    (PanelRow("taxi", _AS_PUBLISHED),),
    PUBLISHED_EPSILONS,
)
FIGURES = (
    ThesisFigure(
        "figure4",
        "Figure 4: the algorithms on Taxi and FrozenLake",
        (PanelRow("taxi", _ALGORITHMS), PanelRow("frozenlake", _ALGORITHMS)),
    ),
    ThesisFigure("figure5", "Figure 5: SimuDICE's planning steps", (PanelRow("taxi", _STEPS),)),
    ThesisFigure("figure6", "Figure 6: SimuDICE's iterations", (PanelRow("taxi", _ITERATIONS),)),
    ThesisFigure(
        "figure7",
        "Figure 7: the sampling formulas",
        (
            PanelRow("taxi", _formulas(False), "raw ratios"),
            PanelRow("taxi", _formulas(True), "scaled ratios"),
        ),
    ),
    ThesisFigure(
        "figure8",
        "Figure 8: the algorithms on CliffWalking",
        tuple(PanelRow("cliffwalking", _ALGORITHMS, metric=metric) for metric in METRICS),
    ),
    PUBLISHED,
    ThesisFigure(
        "controls", "Where planning draws from, at 20 steps", (PanelRow("taxi", _CONTROLS),)
    ),
)

SWEEP_ROWS = (("taxi", "per_step_reward"), ("cliffwalking", "score"))  # the ones plotted
SWEEP_BASELINE = dyna_q("counts")
SWEEP = {
    "raw": {lam: simudice(lam=lam) for lam in LAMBDAS},
    "scaled": {lam: simudice(lam=lam, scale_ratios=True) for lam in LAMBDAS},
    "flat": {lam: variant(FLAT_RATIOS, lam=lam) for lam in LAMBDAS},
}

_ON_EVERY_ENV = {
    "algorithms": [
        (simudice(), dyna_q("all")),
        (simudice(), Q_LEARNING),
        (dyna_q("all"), Q_LEARNING),
    ],
    "controls": [
        (dyna_q("seen"), dyna_q("all")),
        (dyna_q("counts"), dyna_q("seen")),
        (simudice(), dyna_q("seen")),
        (simudice(), dyna_q("counts")),
    ],
    "lambda": [(each, SWEEP_BASELINE) for line in SWEEP.values() for each in line.values()],
    "ratios": [
        (SWEEP[ratios][lam], SWEEP["flat"][lam]) for ratios in ("raw", "scaled") for lam in LAMBDAS
    ],
}
_ON_TAXI = {
    "half the steps": [
        (simudice(planning_steps=10), dyna_q(sampling)) for sampling in ("all", "seen", "counts")
    ],
    "planning steps": [
        (simudice(planning_steps=2 * n), simudice(planning_steps=n)) for n in (5, 10, 20)
    ],
    "iterations": [(simudice(iterations=n), simudice(iterations=1)) for n in (3, 10)],
    "formulas": [
        (simudice(formula=n, scale_ratios=scaled), simudice(scale_ratios=scaled))
        for scaled in (False, True)
        for n in (2, 3)
    ],
}
CONTRASTS = tuple(
    Contrast(topic, env, *pair)
    for envs, topics in ((ENVS, _ON_EVERY_ENV), (("taxi",), _ON_TAXI))
    for topic, pairs in topics.items()
    for env in envs
    for pair in pairs
)

Plan = dict[tuple[str, float], list[str]]  # the agents to fit at each (env, epsilon)


def plan(
    figures: tuple[ThesisFigure, ...] = FIGURES, contrasts: tuple[Contrast, ...] = CONTRASTS
) -> Plan:
    """Every agent that the figures and contrasts need, once."""
    needs = [
        (row.env, figure.epsilons, tuple(row.curves.values()))
        for figure in figures
        for row in figure.rows
    ]
    needs += [(each.env, EPSILONS, (each.agent, each.baseline)) for each in contrasts]
    cells: Plan = {}
    for env, epsilons, variants in needs:
        for epsilon in epsilons:
            cells[env, epsilon] = list(dict.fromkeys([*cells.get((env, epsilon), ()), *variants]))
    return cells
