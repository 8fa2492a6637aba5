import numpy as np
import pytest

import simudice_bench as sb
import simudice_bench.runs.benchmark as running
from support import LAKE


@pytest.fixture
def no_pages(monkeypatch):
    """For tests of trials alone: a folder's pages cost more than a small run."""
    results_of_run = running.results_of_run
    monkeypatch.setattr(running, "results_of_run", lambda trials, _: results_of_run(trials, None))


@pytest.fixture(scope="session")
def clean():
    """The scores on SMALL of the agents that start from `CLONER`, if they keep nothing."""
    scores = []
    for data in (sb.load_dataset(LAKE).sample(n, seed) for n in (5, 20) for seed in range(3)):
        np.add.at(counts := np.ones((16, 4)), (data.states, data.actions), 1)
        scores.append(sb.evaluate(counts / counts.sum(axis=1, keepdims=True), "frozenlake").score)
    assert len(set(scores)) > 3
    return pytest.approx(scores)
