import re
import subprocess
import sys
from xml.etree import ElementTree

import pandas as pd
import pytest

import simudice_bench as sb
from simudice_bench.harness.options import Options
from simudice_bench.results.folder import Folder
from simudice_bench.studies.thesis.experiments import CONTRASTS
from simudice_bench.studies.thesis.reproduction import THESIS_STUDY

PLOTS = [*(f"figure{number}" for number in range(4, 9)), "published", "controls", "lambda"]


def command(*arguments, cwd):
    line = [sys.executable, "-m", "simudice_bench", "reproduce", *arguments]
    return subprocess.run(line, cwd=cwd, capture_output=True, text=True, check=False)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """The default folder after a run of one seed, and what the command printed."""
    cwd = tmp_path_factory.mktemp("reproduce")
    done = command("--seeds", "1", "--jobs", "1", cwd=cwd)
    assert (done.returncode, done.stderr) == (0, "")
    return cwd / "reproduction", done.stdout


def test_the_page_links_every_plot_and_its_table(finished):
    folder, printed = finished
    links = set(re.findall(r"\]\((.+?)\)", (folder / "reproduction.md").read_text("utf-8")))
    assert links >= {f"{name}.{suffix}" for name in PLOTS for suffix in ("svg", "csv")}
    assert links <= set(contents(folder))
    assert "reproduction.md" in printed


@pytest.mark.parametrize("name", PLOTS)
def test_a_plot_draws_exactly_the_points_of_its_table(finished, name):
    groups = ElementTree.parse(finished[0] / f"{name}.svg").iterfind(".//{*}g[@id]")
    lines = [group.find("{*}path") for group in groups if group.get("id").startswith("line-")]
    table = pd.read_csv(finished[0] / f"{name}.csv")
    drawn = sum(len(re.findall("[ML]", line.get("d"))) for line in lines)
    assert drawn == table.filter(["mean", "published"]).size > 0


def test_the_tables_follow_from_the_trials(finished):
    trials = pd.read_csv(finished[0] / "trials.csv").query("env == 'taxi' and epsilon == 0.4")
    rewards = trials.pivot(index="episodes", columns="agent", values="per_step_reward")
    curve = pd.read_csv(finished[0] / "figure5.csv").query("label == '5 steps' and epsilon == 0.4")
    assert curve["mean"].tolist() == pytest.approx(
        rewards["simudice[planning_steps=5]"].tolist(), abs=1e-6
    )
    sweep = pd.read_csv(finished[0] / "lambda.csv").set_index(["env", "epsilon", "label", "lam"])
    gains = rewards["simudice[lam=0.1,scale_ratios=True]"] - rewards["dyna-q[sampling=counts]"]
    assert sweep["mean"]["taxi", 0.4, "Scaled ratios", 0.1] == pytest.approx(gains.mean(), abs=1e-6)
    assert len(pd.read_csv(finished[0] / "differences.csv")) == len(CONTRASTS) * 2 * 3


def test_a_rerun_replaces_its_own_files_and_keeps_the_users(finished, tmp_path, monkeypatch):
    trials = pd.read_csv(finished[0] / "trials.csv")
    monkeypatch.setattr(type(THESIS_STUDY), "run", lambda *_: trials)
    Folder(tmp_path).claim()
    THESIS_STUDY.reproduce(Options(out=tmp_path), seeds=1)
    (tmp_path / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    (tmp_path / "figure4.svg").write_text("stale")
    THESIS_STUDY.reproduce(Options(out=tmp_path), seeds=1)
    assert contents(tmp_path) == before


def test_someone_elses_folder_is_refused_and_left_alone(tmp_path):
    (tmp_path / "reproduction.md").write_text("mine")
    done = command("--out", ".", cwd=tmp_path)
    assert done.returncode == 2
    assert "did not create it" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["reproduction.md"]
    assert (tmp_path / "reproduction.md").read_text() == "mine"


def test_a_leaderboards_folder_is_refused(tmp_path):
    Folder(tmp_path).claim()
    before = contents(tmp_path)
    with pytest.raises(sb.BenchError, match="another command's results"):
        THESIS_STUDY.reproduce(Options(out=tmp_path), seeds=1)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "bad", [{"seeds": 0}, {"seeds": -1}, {"seeds": 1.5}, {"seeds": 10**9}, {"jobs": 0}]
)
def test_bad_numbers_are_refused_before_anything_is_written(tmp_path, bad):
    with pytest.raises(sb.BenchError, match=next(iter(bad))):
        THESIS_STUDY.reproduce(
            Options(jobs=bad.get("jobs"), out=tmp_path / "out"), bad.get("seeds", 1)
        )
    assert not (tmp_path / "out").exists()
