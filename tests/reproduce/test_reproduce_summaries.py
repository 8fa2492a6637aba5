import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from simudice_bench.studies.thesis.experiments import EPSILONS, Contrast, PanelRow, ThesisFigure
from simudice_bench.studies.thesis.published import published_curves, published_errors
from simudice_bench.studies.thesis.summaries import differences_table, figure_table, means_table

A, B = "a", "b"
A_MINUS_B = (Contrast("topic", "taxi", A, B),)


def trials(**grids):
    """From a (seeds, sizes) grid for each agent. Rewards scale with epsilon; scores are 100 x."""
    rows = [
        ("taxi", epsilon, seed, 25 * (size + 1), agent, value * epsilon, 100 * value * epsilon)
        for agent, grid in grids.items()
        for epsilon in EPSILONS
        for (seed, size), value in np.ndenumerate(np.array(grid, float))
    ]
    columns = ["env", "epsilon", "seed", "episodes", "agent", "per_step_reward", "score"]
    return pd.DataFrame(rows, columns=columns).sample(frac=1, random_state=0)


def test_a_curve_has_a_t_interval_at_each_size():
    figure = ThesisFigure("f", "F", (PanelRow("taxi", {"First": A}, metric="score"),), (0.1,))
    table = figure_table(trials(a=[[1, 5], [2, 5], [3, 5]], b=np.zeros((3, 2))), figure)
    margin = 4.302653 * 10 / 3**0.5
    assert table[["label", "episodes"]].to_numpy().tolist() == [["First", 25], ["First", 50]]
    assert table[["mean", "low", "high"]].to_numpy() == pytest.approx(
        np.array([[20, 20 - margin, 20 + margin], [50, 50, 50]])
    )


def test_the_sizes_of_a_seed_count_as_one_sample():
    means = means_table(trials(a=[[0, 2], [1, 3], [2, 4]])).set_index(["metric", "epsilon"])
    row = means.loc["score", 0.1]
    assert (row["mean"], row["high"]) == pytest.approx((20, 20 + 4.302653 * 10 / 3**0.5))


@given(st.integers(0, 10_000), st.integers(2, 8))
def test_differences_agree_with_scipys_paired_test(seed, seeds):
    rng = np.random.default_rng(seed)
    b = rng.normal(0, 10, (seeds, 3))
    a = b + rng.normal(1, 1, b.shape)
    table = differences_table(trials(a=a, b=b), A_MINUS_B).set_index(["metric", "epsilon"])
    row = table.loc["score", 0.4]
    expected = stats.ttest_rel(40 * a.mean(axis=1), 40 * b.mean(axis=1))
    assert row["mean"] == pytest.approx(40 * (a - b).mean())
    assert (row["low"], row["high"]) == pytest.approx(tuple(expected.confidence_interval()))
    assert row["adjusted_p"] == pytest.approx(min(1, 6 * expected.pvalue))  # 2 metrics x 3 epsilons


def test_rounding_is_no_difference():
    table = differences_table(trials(a=[[1 + 1e-15]] * 3, b=[[1]] * 3), A_MINUS_B)
    assert (table[["mean", "low", "high"]] == 0).all(axis=None)
    assert (table["adjusted_p"] == 1).all()


def test_one_seed_gives_no_interval_and_no_p_value():
    table = differences_table(trials(a=[[3]], b=[[1]]), A_MINUS_B)
    assert table["mean"].max() == pytest.approx(140)
    assert table[["low", "high", "adjusted_p"]].isna().all(axis=None)


def test_the_error_is_that_of_the_mean_curve():
    curves = published_curves()
    bias = np.where(curves["episodes"] == 25, -1.1, 0.11)
    seeds = [curves.assign(per_step_reward=curves["published"] + bias + noise) for noise in (-3, 3)]
    errors = published_errors(pd.concat(seeds))["mean_absolute_error"]
    assert errors.tolist() == pytest.approx([0.2] * 10)
