import numpy as np
import pandas as pd
import pytest

import simudice_bench as sb
from support import random_policy


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([np.nan, 1, 0, 0], "state 7 contain NaN"),
        ([np.inf, 0, 0, 0], "state 7 contain NaN or infinity"),
        ([-0.5, 1.5, 0, 0], "state 7 have a negative"),
        ([0.5, 0.499, 0, 0], "state 7 sum to 0.999"),
        ([0, 0, 0, 0], "state 7 sum to 0"),
    ],
)
def test_a_bad_row_is_named(row, message):
    policy = random_policy(16, 4)
    policy[7] = row
    with pytest.raises(sb.BenchError, match=message):
        sb.evaluate(policy, "frozenlake")


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (np.full((4, 16), 1 / 16), r"shape \(4, 16\)"),
        (np.full((99, 16, 4), 0.25), r"\(100, 16, 4\)"),
        (np.arange(16), "state 4 is 4"),
        (np.full(16, -1), "state 0 is -1"),
        (np.full(16, 0.5), "state 0 is 0.5"),
        (None, "not NoneType"),
        ("left", "not str"),
        ([[1], [0.5, 0.5]], "must be an array"),
    ],
)
def test_what_is_not_a_policy(policy, message):
    with pytest.raises(sb.BenchError, match=message):
        sb.evaluate(policy, "frozenlake")


def test_float32_rounding_neither_fails_nor_compounds():
    policy = random_policy(48, 4)
    single = sb.evaluate(policy.astype(np.float32), "cliffwalking").expected_return
    assert single == pytest.approx(sb.evaluate(policy, "cliffwalking").expected_return, rel=2e-7)


def test_greedy_splits_ties_and_refuses_nan():
    q = np.array([[1.0, 1, 0, 0], [-np.inf] * 4])
    np.testing.assert_allclose(sb.greedy_policy(q, 0.4), [[0.4, 0.4, 0.1, 0.1], [0.25] * 4])
    with pytest.raises(sb.BenchError, match="state 1"):
        sb.greedy_policy(np.array([[0, 1], [np.nan, 0]]))


def test_masked_entries_are_not_read():
    q = np.ma.masked_array([[-1, 0, -2]], [[False, True, False]])
    assert sb.greedy_policy(q).tolist() == [[1, 0, 0]]
    with pytest.raises(sb.BenchError, match="state 0 contain NaN"):
        sb.as_policy(np.ma.masked_array([[0, 1]], [[False, True]]), 1, 2)
    with pytest.raises(sb.BenchError, match="q must be"):
        sb.greedy_policy(None)


def test_policy_from_callable():
    expected = [[1, 0], [0, 1], [1, 0]]
    assert sb.policy_from_callable(lambda state: state % 2, 3, 2).tolist() == expected
    batched = sb.policy_from_callable(lambda x: np.array([x.argmax() % 2]), 3, 2, one_hot=True)
    assert batched.tolist() == expected
    assert sb.policy_from_callable(lambda _: [0.25, 0.75], 2, 2).tolist() == [[0.25, 0.75]] * 2
    with pytest.raises(sb.BenchError, match="state 2 is 2"):
        sb.policy_from_callable(lambda state: state, 3, 2)


@pytest.mark.parametrize("epsilon", [1, 0.005])
def test_a_function_that_samples_is_refused(epsilon):
    rng = np.random.default_rng(0)
    with pytest.raises(sb.BenchError, match="samples at random"):
        sb.policy_from_callable(lambda _: rng.integers(4) * (rng.random() < epsilon), 16, 4)


def test_a_function_that_samples_in_one_state_of_many():
    rng = np.random.default_rng(0)
    with pytest.raises(sb.BenchError, match="state 77"):
        sb.policy_from_callable(lambda state: rng.integers(2) if state == 77 else 0, 500, 2)


def test_a_batched_function_of_features():
    features = np.arange(10_000).reshape(5_000, 2)
    policy = sb.policy_from_callable(lambda rows: rows[:, 0] % 3, 5_000, 3, features=features)
    assert policy.argmax(axis=1).tolist() == (features[:, 0] % 3).tolist()
    with pytest.raises(sb.BenchError, match="for each"):
        sb.policy_from_callable(lambda rows: 0, 5_000, 3, features=features)


def test_pandas_policies_are_read_by_their_labels():
    actions, probabilities = np.arange(12) % 4, random_policy(12, 4)
    series, frame = pd.Series(actions)[::-1], pd.DataFrame(probabilities).iloc[::-1, [2, 0, 3, 1]]
    named = series.rename(lambda state: f"s{state}").sort_index()
    for each in (series, series.to_frame(), series.astype("Int64"), named):
        assert sb.as_policy(each, 12, 4).argmax(axis=1).tolist() == actions.tolist()
    for each in (frame, frame.rename(columns=str), pd.DataFrame(probabilities, columns=[*"NESW"])):
        assert sb.as_policy(each, 12, 4) == pytest.approx(probabilities)
    assert sb.greedy_policy(frame).tolist() == sb.greedy_policy(probabilities).tolist()


@pytest.mark.parametrize("index", [[0, 1, 1], [0, 1, 5], ["low", "high", "mid"]])
def test_an_index_that_does_not_number_the_states(index):
    with pytest.raises(sb.BenchError, match=r"index of a policy.*to_numpy"):
        sb.as_policy(pd.Series([0, 1, 0], index), 3, 2)
