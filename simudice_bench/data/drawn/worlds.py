"""The `worlds` and `tuning` suites: a seed draws the MDP, the behaviour and the episodes."""

from importlib import import_module
from types import ModuleType

import numpy as np

from simudice_bench.data.drawn.source import DrawnSource
from simudice_bench.data.suites import id_parts, suite_of
from simudice_bench.envs.worlds.behaviors import BEHAVIORS, Log
from simudice_bench.envs.worlds.layout import draw_world

EPISODES = 500


def open_source(dataset_id: str) -> DrawnSource:
    return DrawnSource(dataset_id, _family(dataset_id).HORIZON, EPISODES, _collect)


def _collect(dataset_id: str, episodes: int, rng: np.random.Generator) -> Log:
    name, behavior = id_parts(dataset_id)
    return BEHAVIORS[behavior](draw_world(_family(dataset_id), name, rng), episodes, rng)


def _family(dataset_id: str) -> ModuleType:
    package = "tuning" if suite_of(dataset_id) == "tuning" else "ranked"
    module = id_parts(dataset_id)[0].replace("-", "_")
    return import_module(f"simudice_bench.envs.worlds.{package}.{module}")
