import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import simudice_bench as sb
from simudice_bench.results.statistics import interquartile_interval, mean_interval
from support import made_up_trials


@given(st.integers(0, 10_000), st.integers(2, 9), st.integers(2, 9))
def test_two_datasets_give_welchs_interval(seed, first_seeds, second_seeds):
    rng = np.random.default_rng(seed)
    first, second = rng.normal(50, 20, (3, first_seeds)), rng.normal(20, 3, (3, second_seeds))
    welch = stats.ttest_ind(first.mean(axis=0), -second.mean(axis=0), equal_var=False)
    expected = np.divide(welch.confidence_interval(), 2)
    assert mean_interval([first, second])[1:] == pytest.approx(expected)
    both = np.append(first, second)
    assert interquartile_interval([first, second]).mean == pytest.approx(
        stats.trim_mean(both, 0.25)
    )


def simulate(rng, seeds):
    """Nine datasets whose scores rise with size, share a seed's luck and pile up at 0 and 100."""
    centres = np.linspace(-40, 110, 9)[:, None, None] + np.linspace(-40, 60, 7)[:, None]
    luck = rng.normal(size=(9, 1, seeds)) * np.linspace(5, 40, 9)[:, None, None]
    return list((centres + luck + rng.normal(0, 15, (9, 7, seeds))).clip(0, 100))


@pytest.mark.parametrize("seeds", [3, 20])
@pytest.mark.parametrize("interval", [mean_interval, interquartile_interval])
def test_intervals_cover_95_percent(interval, seeds):
    rng = np.random.default_rng(0)
    truth = interval(simulate(rng, 50_000)).mean
    bounds = [interval(simulate(rng, seeds)) for _ in range(1500)]
    assert 0.93 < np.mean([low <= truth <= high for _, low, high in bounds]) < 0.975


def test_standings_by_hand():
    scores = {"me/a-v0": [[0, 40], [100, 100]], "me/b-v0": [[0, 0], [80, 100]]}
    returns = {"me/a-v0": [[-6, 4], [10, 10]], "me/b-v0": [[math.nan, -3], [8, 10]]}
    row = sb.Results([made_up_trials("x", scores, returns=returns)]).standings().loc["x"]
    assert (row.score, row.iqm, row.expected_return) == (52.5, 55, (4.5 + 5) / 2)
    assert (row.at_floor, row.below_behavior, row.episodes_to_90) == (3 / 8, 0.5, 10)
    assert (row.seeds, row.failed, row["rank"]) == (2, 1, 1)


def test_pairing_separates_what_the_intervals_alone_could_not():
    base = np.array([[10, 50, 90, 30]])
    results = sb.Results(
        [
            made_up_trials("base", {"me/a-v0": base}),
            made_up_trials("twin", {"me/a-v0": base + np.array([1, -1, 0, -1])}),
            made_up_trials("best", {"me/a-v0": base[:, :3] + np.array([5, 6, 7])}),
        ]
    )
    assert results.standings()["rank"].to_dict() == {"best": 1, "base": 2, "twin": 2}
    ahead = results.compare("best", "base")
    margin = stats.t.ppf(0.975, 2) / 3**0.5
    assert (ahead.difference, ahead.low, ahead.high) == pytest.approx((6, 6 - margin, 6 + margin))
    assert (ahead.probability, ahead.seeds) == (1, 3)
    assert ahead.per_dataset.return_difference["me/a-v0"] == pytest.approx(0.6)
    assert ahead.verdict.startswith("best is better than base by 6.0 points")
    assert results.compare("base", "best").verdict.startswith("base is worse than best by 6.0")
    assert results.compare("twin", "base").probability == 1.5 / 4
    assert "cannot separate" in results.compare("twin", "base").verdict


def test_raw_returns_decide_the_probability_below_the_floor():
    floor = {"me/a-v0": [[0, 0]]}
    pair = [
        made_up_trials("a", floor, returns={"me/a-v0": [[-1, -9]]}),
        made_up_trials("b", floor, returns={"me/a-v0": [[-2, math.nan]]}),
    ]
    comparison = sb.Results(pair).compare("a", "b")
    assert (comparison.difference, comparison.probability) == (0, 1)


def test_one_seed_gives_no_interval_and_no_ranking():
    results = sb.Results([made_up_trials(n, {"me/a-v0": [[s]]}) for n, s in (("a", 9), ("b", 90))])
    standings = results.standings()
    assert standings[["low", "high", "iqm_low"]].isna().all(axis=None)
    assert standings["rank"].tolist() == [1, 1]
    assert "one seed gives no interval" in results.compare("a", "b").verdict


def test_agents_rank_together_only_on_the_same_data_and_sizes():
    full = made_up_trials("full", {"me/a-v0": [[10, 10], [90, 90]]})
    part = made_up_trials("part", {"me/a-v0": [[20, 20]]})
    other = made_up_trials("other", {"me/a-v0": [[99, 99], [99, 99]]}, checksum="d")
    standings = sb.Results([full, part]).standings()
    assert standings.score.to_dict() == {"part": 20, "full": 10}
    assert "at 5 episodes" in standings.attrs["coverage"]
    with pytest.raises(sb.BenchError, match="checksum"):
        sb.Results([full, other]).compare("full", "other")
    boards = sb.Results([full, part, other]).boards()
    names = [[agent.name for agent in board.agents] for board in boards]
    assert names == [["full"], ["other"], ["full", "part"]]
