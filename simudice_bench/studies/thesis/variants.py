"""The agents that the experiments compare: the thesis's, with some settings changed."""

from dataclasses import dataclass
from typing import Any

THESIS_SETTINGS = {
    "planning_steps": 20,
    "iterations": 3,
    "lam": 100,
    "formula": 1,
    "scale_ratios": False,
}
FLAT_RATIOS = "simudice_bench.studies.thesis.flat_ratios:FlatRatios"


@dataclass(frozen=True)
class Variant:
    agent: str
    parameters: tuple[tuple[str, Any], ...] = ()

    @property
    def spec(self) -> str:
        """Its name in every table, which `simudice-bench run --agent` also takes."""
        settings = ",".join(f"{key}={value}" for key, value in self.parameters)
        return f"{self.agent}[{settings}]" if settings else self.agent


def variant(agent: str, **settings: Any) -> Variant:
    """Settings equal to the thesis's are dropped, so that experiments share their trials."""
    changed = {key: value for key, value in settings.items() if value != THESIS_SETTINGS.get(key)}
    return Variant(agent, tuple(sorted(changed.items())))


def simudice(**settings: Any) -> Variant:
    return variant("simudice", **settings)


def dyna_q(sampling: str, planning_steps: int = 20) -> Variant:
    return variant("dyna-q", sampling=sampling, planning_steps=planning_steps)


Q_LEARNING = variant("q-learning")
