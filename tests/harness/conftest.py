import pytest

import simudice_bench.runs.benchmark as running


@pytest.fixture
def no_pages(monkeypatch):
    """For tests of trials alone: a folder's pages cost more than a small run."""
    results_of_run = running.results_of_run
    monkeypatch.setattr(running, "results_of_run", lambda trials, _: results_of_run(trials, None))
