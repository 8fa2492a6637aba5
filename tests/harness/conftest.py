import pytest


@pytest.fixture
def no_pages(monkeypatch):
    """For tests of trials alone: a folder's pages cost more than a small run."""
    monkeypatch.setattr("simudice_bench.runs.benchmark._with_pages", lambda kind, new, _: kind(new))
