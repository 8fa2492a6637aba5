import json
import shutil
import sys

import numpy as np
import pytest
from scipy.stats import spearmanr

import simudice_bench as sb
from simudice_bench.cli import main
from simudice_bench.data.suites import STANDARD_IDS
from simudice_bench.files import shipped
from simudice_bench.harness.ope_runner import prepare_exam
from simudice_bench.results import ope_scores
from simudice_bench.results.ope_files import ESTIMATES, TRAINING, read_estimators
from simudice_bench.results.ope_trials import METRICS, SEEDS, SIZES, EstimatorTrials, Grid, Source

LAKE = "simudice/frozenlake-slippery/eps40-v0"
SMALL = {"datasets": [LAKE], "episodes": [20, 500], "seeds": 2, "jobs": 1}
OPTIONS = "--dataset", LAKE, "--episodes", "20", "--seeds", "2", "--jobs", "1"
MINE = """
def constant(data, policy, gamma, level=0.0):
    return level

class Counter:
    def __init__(self, step=1):
        self.step, self.calls = step, 0

    def __call__(self, data, policy, gamma):
        self.calls += self.step
        return self.calls

def broken(data, policy, gamma):
    raise RuntimeError("=no <b>luck</b>")
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("ope") / "out"
    sb.benchmark_ope(out=out, **SMALL)
    return out


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs `simudice-bench` beside a file of estimators, and gives its status and output."""
    (tmp_path / "my_estimators.py").write_text(MINE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["simudice-bench", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        return exit_info.value.code, "".join(capsys.readouterr())

    return run


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("[!.]*.*")}


def one_cell(estimates, truth=(0, 1, 2, 3, 4, 5, 10)):
    grid = Grid((Source("d", "", "", ""),), (5,), 1)
    values = np.full((*grid.shape, len(METRICS)), np.nan)
    values[..., 0], values[..., 1] = truth, estimates
    errors = np.where(np.isnan(values[..., 1]), "failed", "")
    return EstimatorTrials("e", {}, grid, values, errors)


def test_scores_by_hand():
    estimates = [0, 1, 2, 50, 4, 50, 8]
    row = ope_scores.standing(one_cell(estimates))
    assert row.error == pytest.approx((1 + 1 + 0.2) / 7)
    assert (row.median_error, row.at_cap) == (0, 2 / 7)
    assert row.regret == pytest.approx((0.7 + 0.5) / 2)
    assert row.rank_correlation == pytest.approx(spearmanr(estimates, range(7)).statistic)


def test_failing_never_pays_and_a_constant_ranks_nothing():
    row = ope_scores.standing(one_cell([np.nan, 1, 2, 3, 4, 5, 10]))
    assert (row.error, row.rank_correlation, row.regret, row.failed) == (1 / 7, -1, 1, 1)
    row = ope_scores.standing(one_cell(np.zeros(7)))
    assert (row.rank_correlation, row.regret) == (0, pytest.approx(1 - 25 / 70))


def test_a_stored_trial_is_the_estimate_and_the_truth_that_the_library_gives(folder):
    trials = sb.load_ope_results(folder).trials.set_index(
        ["estimator", "episodes", "seed", "target"]
    )
    row = trials.loc["dualdice", 500, 1, "epsilon-0.2"]
    data = sb.load_dataset(LAKE).sample(500, 1)
    policy = sb.greedy_policy(data.origin.behavior_q, 0.2)
    result = sb.ope.dualdice(data, policy, 0.95)
    assert result.identified
    assert row.value == pytest.approx(result.value)
    assert row.true_value == pytest.approx(sb.ope.true_value(policy, "frozenlake-slippery", 0.95))
    exact = sb.ope.true_ratios(data, policy, 0.95)[data.states, data.actions]
    distance = np.abs(result.ratios[data.states, data.actions] - exact).sum() / exact.sum()
    assert row.ratio_error == pytest.approx(distance, rel=1e-3)


def test_an_oracle_scores_perfectly_and_is_ranked_with_the_published_estimators():
    def oracle(data, policy, gamma):
        assert data.origin.id is data.origin.env_spec is data.origin.behavior_q is None
        ratios = sb.ope.true_ratios(data, policy, gamma, "frozenlake-slippery")
        return sb.ope.true_value(policy, "frozenlake-slippery", gamma), ratios

    standings = sb.benchmark_ope(oracle, **{**SMALL, "episodes": 500}).standings()
    assert standings.index[0] == "oracle"
    columns = ["error", "rank_correlation", "regret", "ratio_error"]
    assert standings.loc["oracle", columns].tolist() == [0, 1, 0, 0]
    assert set(standings.index[standings.published]) == set(sb.ope.ESTIMATORS)


def test_the_training_curve_falls_to_the_exact_solvers_error(folder):
    board = sb.load_ope_results(folder).boards[0]
    errors = {each.name: ope_scores.errors(each).mean() for each in board.training}
    exact = next(each for each in board.estimators if each.name == "dualdice")
    level = ope_scores.errors(exact.on(board.grid.for_training)).mean()
    for p in (1.5, 2):
        assert errors[f"dualdice-minimax[p={p},passes=1]"] > 2 * level
        assert errors[f"dualdice-minimax[p={p},passes=1000]"] == pytest.approx(level, abs=1e-3)


def test_two_workers_write_the_same_bytes_as_one(folder, tmp_path):
    sb.benchmark_ope(out=tmp_path, **{**SMALL, "jobs": 2})
    assert contents(tmp_path) == contents(folder)


def test_the_record_says_where_the_trials_came_from(folder):
    record = json.loads((folder / "ope/dualdice-minimax.json").read_text())
    assert (record["format_version"], record["gamma"], record["parameters"]["p"]) == (1, 0.95, 2)
    assert record["datasets"][0]["checksum"] == sb.load_dataset(LAKE).checksum
    assert record["versions"]["numpy"] == np.__version__


def test_report_redraws_the_section_from_the_stored_files(folder, command, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    for name in ("index.html", "README.md", "plots/curves-ope.svg"):
        (copy / name).unlink()
    assert command("report", "--out", copy)[0] == 0
    assert contents(copy) == contents(folder)
    error = sb.load_ope_results(copy).standings().error["dualdice"]
    assert f"| dualdice | {error:.3f} |" in (copy / "README.md").read_text()
    assert "Error in training" in (copy / "index.html").read_text()


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("dualdice.csv", ",0.0", ",0.1", "not the one that was written"),
        ("dualdice.json", '"seeds": 2', '"seeds": 3', "does not describe"),
        ("dualdice.json", "{", "", "damaged"),
        ("dualdice.json", '"format_version": 1', '"format_version": 2', "newer"),
    ],
)
def test_changed_files_are_refused(folder, tmp_path, name, old, new, message):
    path = shutil.copytree(folder, tmp_path / "copy") / "ope" / name
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(sb.BenchError, match=message):
        sb.load_ope_results(tmp_path / "copy")


def test_users_estimators_run_from_a_file_and_start_afresh(command, tmp_path):
    for spec in ("my_estimators.py:constant[level=0.5]", "my_estimators:Counter[step=3]"):
        assert command("ope", "--estimator", spec, *OPTIONS)[0] == 0
    values = sb.load_ope_results("results").trials.groupby("estimator").value.agg(set)
    assert values.to_dict() == {
        "my_estimators.py:constant[level=0.5]": {0.5},
        "my_estimators:Counter[step=3]": {3},
    }


def test_failures_are_recorded_and_text_stays_text(command, tmp_path):
    name = "=<script>|x"
    status, output = command(
        "ope", "--estimator", "my_estimators.py:broken", "--name", name, *OPTIONS
    )
    assert status == 1
    assert "14 trials failed, most with: RuntimeError: =no <b>luck</b>" in output
    assert sb.load_ope_results("results").standings().error[name] == 1
    assert name not in (tmp_path / "results/index.html").read_text()
    assert "=&lt;script&gt;\\|x" in (tmp_path / "results/README.md").read_text()
    assert f"\n'{name}," in (tmp_path / "results/tables/standings-ope.csv").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--estimator", "dualdise"], "Did you mean 'dualdice'"),
        (["--estimator", "dualdice-minimax[pases=3]"], "Did you mean 'passes'"),
        (["--estimator", "dualdice-minimax[p=1]"], "p must be a number"),
        (["--estimator", "dualdice[gamma=0.5]"], "multiple values"),
        (["--estimator", "absent.py:f"], "No file absent.py"),
        (["--estimator", "my_estimators.py"], "my_estimators.py:Name"),
        (["--estimator", "my_estimators.py:constant", "--name", "dualdice"], "built-in"),
        (["--estimator", "dualdice", "--estimator", "dualdice"], "Two estimators"),
        (["--name", "alone"], "one --name for each"),
        (["--seeds", "0"], "seeds must"),
        (["--episodes", "1001"], "Cannot draw 1001"),
        (["--out", "."], "not empty"),
    ],
)
def test_bad_input_ends_in_a_message_and_writes_nothing(command, tmp_path, arguments, message):
    status, output = command("ope", *OPTIONS, *arguments)
    assert (status, message in output) == (2, True), output
    assert not (tmp_path / "results").exists()


def test_runs_on_different_grids_are_ranked_apart(tmp_path):
    for name, size in (("first", 7), ("second", 9)):
        sb.benchmark_ope({name: lambda *_: 0.0}, out=tmp_path, **{**SMALL, "episodes": size})
    boards = sb.load_ope_results(tmp_path).boards
    assert [[each.name for each in board.estimators] for board in boards] == [["first"], ["second"]]


def test_a_random_behaviour_gets_the_trained_tables_targets():
    random, trained = (prepare_exam(f"simudice/taxi/{kind}-v0") for kind in ("random", "eps10"))
    assert (random.policies == trained.policies).all()
    assert len(set(random.values)) == 7


def test_the_published_trials_are_whole_and_are_what_this_code_gives(folder):
    for place in (ESTIMATES, TRAINING):
        published = {each.name: each for each in read_estimators(shipped("leaderboard") / place)}
        fresh = read_estimators(folder / place)
        assert {each.name for each in fresh} == published.keys()
        for each in fresh:
            whole = published[each.name]
            assert {source.id for source in whole.grid.datasets} == set(STANDARD_IDS)
            assert place == TRAINING or (whole.grid.sizes, whole.grid.seeds) == (SIZES, SEEDS)
            assert not whole.errors.any()
            assert whole.on(each.grid).metric("value") == pytest.approx(each.metric("value"))
