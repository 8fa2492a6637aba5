"""Drawn sources, where the seed makes the episodes and perhaps the behaviour and the task too."""

from importlib import import_module

from simudice_bench.data.draws import Source
from simudice_bench.data.suites import DEFINITIONS, suite_of


def open_drawn(dataset_id: str) -> Source:
    """The source of an id for which `is_drawn` holds."""
    module = DEFINITIONS[str(suite_of(dataset_id))].drawn_by or "fresh"
    return import_module(f"{__name__}.{module}").open_source(dataset_id)
