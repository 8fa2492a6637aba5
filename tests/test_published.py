import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import simudice_bench as sb
from simudice_bench.data.suites import DEFINITIONS, RANKED_SUITES
from simudice_bench.report.pages import write_pages
from simudice_bench.results.folder import Folder
from simudice_bench.tracks.agents import agent_registry
from support import SMALL, contents

ROOT = Path(__file__).parents[1]


def test_every_built_in_agent_is_published_whole():
    results = sb.load_results(ROOT / "leaderboard")
    assert results.failures == {}
    assert set(results.standings("paper").index) >= set(agent_registry().built_in)
    for suite in RANKED_SUITES:
        standings = results.standings(suite)
        assert standings.attrs["coverage"].startswith("On all")
        assert (standings.seeds[agent_registry().defaults] == DEFINITIONS[suite].seeds).all()


def test_a_fresh_run_gives_the_published_trials():
    fresh = sb.benchmark(None, **SMALL).trials
    key = ["agent", "dataset", "episodes", "seed"]
    both = fresh.merge(sb.load_results(ROOT / "leaderboard").trials, on=key)
    assert len(both) == 6 * len(agent_registry().defaults)
    assert list(both.expected_return_x) == pytest.approx(list(both.expected_return_y), rel=1e-6)


def test_a_small_run_of_a_built_in_agent_does_not_hide_the_published_one(tmp_path):
    sb.benchmark("simudice", **{**SMALL, "seeds": 1}, out=tmp_path)
    sb.benchmark({"mine": "bc"}, **SMALL, out=tmp_path)
    results = sb.load_results(tmp_path)
    assert results.compare("mine", "simudice").seeds == 3
    assert "simudice (published)" not in results.standings().index

    edited = replace(
        results.find("mine"), name="simudice", identity={"spec": "simudice", "parameters": {}}
    )
    assert "simudice (published)" in sb.Results([edited]).standings().index


def test_the_published_pages_are_those_of_the_published_trials(tmp_path):
    copy = shutil.copytree(ROOT / "leaderboard", tmp_path / "copy")
    write_pages(Folder(copy))
    assert contents(copy).keys() == contents(ROOT / "leaderboard").keys()
    assert (copy / "README.md").read_bytes() == (ROOT / "leaderboard/README.md").read_bytes()


def test_results_of_format_1_still_open():
    """The folder stays as version 0.1.0 wrote it."""
    results = sb.load_results(Path(__file__).parent / "fixtures/results-format-1")
    assert len(results.trials) == 12
    assert results.failures == {"агент | <1>": 3}
    scores = results.standings(published=False).score
    assert scores.to_dict() == pytest.approx({"simudice": 66.6667, "агент | <1>": 5.6315}, abs=1e-4)
