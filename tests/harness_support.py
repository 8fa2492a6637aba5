"""What the tests of the harness share."""

from pathlib import Path

import simudice_bench as sb
from support import SMALL

OTHER = {**SMALL, "datasets": ["simudice/frozenlake/eps40-v0"]}
CLONER = """
import functools, os, sys
import numpy as np

def clone(data, counts):
    np.add.at(counts, (data.states, data.actions), 1)
    return counts / counts.sum(axis=1, keepdims=True)

def blank():
    return np.ones((16, 4))
"""


def run_source(source, **options):
    """Run `act`, defined after CLONER in the working folder, on SMALL with one job."""
    Path("agent.py").write_text(CLONER + source)
    return sb.benchmark("agent.py:act", **{**SMALL, "jobs": 1, **options})


def scores(results):
    assert results.failures == {}, results.trials.error.max()
    return results.trials.score.tolist()
