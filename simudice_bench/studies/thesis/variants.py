"""The agents that the experiments compare: the thesis's, with some settings changed."""

from typing import Any

THESIS_SETTINGS = {
    "planning_steps": 20,
    "iterations": 3,
    "lam": 100,
    "formula": 1,
    "scale_ratios": False,
}
FLAT_RATIOS = "simudice_bench.studies.thesis.flat_ratios:FlatRatios"


def variant(agent: str, **settings: Any) -> str:
    """Return a spec without the thesis's own settings, so that experiments share their trials."""
    changed = [f"{k}={v}" for k, v in sorted(settings.items()) if v != THESIS_SETTINGS.get(k)]
    return f"{agent}[{','.join(changed)}]" if changed else agent


def simudice(**settings: Any) -> str:
    return variant("simudice", **settings)


def dyna_q(sampling: str, planning_steps: int = 20) -> str:
    return variant("dyna-q", sampling=sampling, planning_steps=planning_steps)


Q_LEARNING = variant("q-learning")
