"""What the tests of the built-in agents share."""

import numpy as np

from simudice_agents import planning

BASELINES = [
    *("bc", "value-iteration", "vi-lcb", "spibb", "soft-spibb"),
    *("cql", "iql", "morel", "optidice"),
]


def draw_outcomes(sampler, count, rng):
    """The outcomes that `QTable.plan` draws, given a generator in the same state."""
    outcomes = np.empty(count, np.uint64)
    planning._draw(sampler, planning._seed(rng), outcomes)
    return outcomes.view(np.int64)
