import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import simudice_bench as sb
from simudice_bench.harness.options import Options
from simudice_bench.mdp.dynamic_programming import optimal_values
from simudice_bench.studies.dualdice import reproduction
from simudice_bench.studies.dualdice.claims import claims_table
from simudice_bench.studies.dualdice.policies import trained_policies
from simudice_bench.studies.dualdice.trials import GAMMA, trajectories

TAXI = "taxi-continuing"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    out = tmp_path_factory.mktemp("dualdice") / "out"
    return out, reproduction.DUALDICE_STUDY.reproduce(Options(jobs=1, out=out), 2)


def test_the_continuing_taxi_has_an_independent_implementation_s_values():
    table = sb.make_task(TAXI).table
    best = sb.greedy_policy(optimal_values(table, 100, GAMMA))
    assert (table.n_states, table.n_actions, table.terminated.any()) == (2_000, 6, False)
    assert sb.ope.true_value(best, TAXI, GAMMA) == pytest.approx(1.258, abs=1e-3)
    assert sb.ope.true_value(np.full((2_000, 6), 1 / 6), TAXI, GAMMA) == pytest.approx(
        -0.9991, 1e-4
    )
    with pytest.raises(sb.BenchError, match="takes no arguments"):
        sb.make_env(TAXI, is_rainy=True)


def test_a_loaded_taxi_swaps_its_passenger_and_is_paid_only_at_the_goal():
    moves = sb.make_env(TAXI).P
    state = (0 * 16 + 0b0001) * 5 + 0  # at corner 0, where one waits, carrying one bound for it
    assert {target % 5 for _, target, _, _ in moves[state][4]} == {1, 2, 3}
    assert {(target % 5, reward) for _, target, reward, _ in moves[state][5]} == {(4, 20)}
    assert {(target % 5, reward) for _, target, reward, _ in moves[state + 1][5]} == {(4, -1)}


def test_the_target_is_a_little_better_than_the_behaviour():
    behavior, target = (sb.ope.true_value(each, TAXI, GAMMA) for each in trained_policies())
    assert (behavior, target) == pytest.approx((-0.282, -0.160), abs=0.05)  # the authors' policies'


def test_a_trial_is_what_the_library_gives(finished):
    data, target = trajectories(100).draw(1).data.sample(200, 1), trained_policies()[1]
    row = finished[1].set_index(["estimator", "trajectories", "length", "seed"]).sort_index()
    expected = sb.ope.stationary_ratios(data, target, GAMMA).value
    assert row.loc["stationary-ratios", 200, 100, 1].value == pytest.approx(expected)


def test_the_page_links_its_figures_and_their_points(finished):
    out, trials = finished
    links = re.findall(r"\]\((.+?)\)", (out / reproduction.PAGE).read_text("utf-8"))
    assert all((out / link).exists() for link in links)
    assert len([ElementTree.parse(out / link) for link in links if link.endswith(".svg")]) == 3
    own = trials.query(
        "estimator == 'importance-sampling' and trajectories == 50 and length == 400"
    )
    errors = pd.read_csv(out / "errors.csv").set_index(["estimator", "trajectories", "length"])
    expected = ((own.value - own.true_value) ** 2).mean() ** 0.5
    assert errors.rmse["Importance sampling", 50, 400] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("own", "verdict"), [(0.0, "holds"), (9.0, "reversed")])
def test_verdicts_follow_the_errors(finished, own, verdict):
    trials = finished[1]
    offsets = np.where(trials.estimator == "dualdice-state", own, 1.0)
    claims = claims_table(trials.assign(value=trials.true_value + offsets))
    assert set(claims[claims.claim.str.startswith("It beats")].verdict) == {verdict}
    assert list(claims_table(trials).verdict[3:5]) == ["holds", "holds"]  # the minimax solver's
