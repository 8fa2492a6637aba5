import numpy as np
import pytest

import simudice_bench as sb


def test_codes_become_indicators_and_measures_are_scaled():
    features = np.array([[7, 2, 0.5], [7, 9, 1.5], [7, 9, 0.5], [7, 4, 1.5]])
    expected = [[1, 0, -1], [0, 0, 1], [0, 0, -1], [0, 1, 1]]
    inputs = sb.network_inputs(features)
    assert (inputs.tolist(), inputs.dtype) == (expected, np.float32)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.float32])
def test_one_hot_features_stay_as_they_are(dtype):
    assert np.array_equal(sb.network_inputs(np.eye(5, dtype=dtype)), np.eye(5))


def test_many_whole_numbers_are_a_measure():
    inputs = sb.network_inputs(np.arange(200, dtype=np.uint8).reshape(200, 1, 1))
    assert inputs.shape == (200, 1)
    assert (inputs.mean(), inputs.std()) == pytest.approx((0, 1), abs=1e-6)


def test_features_that_never_vary_give_one_input():
    assert sb.network_inputs(np.ones((3, 4))).tolist() == [[0], [0], [0]]


@pytest.mark.parametrize(("features", "cause"), [(None, "has None"), ([[np.nan]], "NaN")])
def test_unusable_features_are_refused(features, cause):
    with pytest.raises(sb.BenchError, match=cause):
        sb.network_inputs(features)
