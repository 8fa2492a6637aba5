"""Methods that are given one dataset share work. No earlier call may show in an answer."""

import gc
import tracemalloc
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import simudice_bench as sb
from ope_support import logged
from simudice_bench.tracks.agents import agent_registry
from simudice_bench.tracks.estimators import ESTIMATES
from support import random_policy

AGENTS = [*agent_registry().defaults, "dyna-q[alpha=0.5]", "simudice[gamma=0.5]"]
ESTIMATORS = ESTIMATES.registry().defaults


@pytest.fixture(scope="module")
def data():
    """Thin enough to leave pairs unseen."""
    return logged(episodes=4, horizon=8)[1]


def fit(data, name, seed):
    rng = np.random.default_rng(seed)
    return sb.make_agent(name).fit(data, rng).tolist(), rng.random()


def estimate(data, name, seed, horizon):
    found = sb.ope.estimate(name, data, random_policy(8, 3, seed), 0.9, horizon)
    ratios = None if found.ratios is None else found.ratios.tolist()
    return found.value, found.bounds, ratios, found.interval(), found.interval(0.8)


@pytest.mark.parametrize("order", [1, -1])
def test_a_fit_and_its_generator_do_not_depend_on_earlier_fits(data, order):
    common = data.altered()
    for name in AGENTS[::order] * 2:
        assert fit(common, name, 0) == fit(data.altered(), name, 0), name


@pytest.mark.parametrize("order", [1, -1])
def test_an_estimate_does_not_depend_on_earlier_ones(data, order):
    common = data.altered()
    for name in ESTIMATORS[::order] * 2:
        for question in (0, None), (1, None), (0, 5):
            assert estimate(common, name, *question) == estimate(data.altered(), name, *question)


def test_a_policy_that_is_edited_in_place_is_another_policy(data):
    policy = random_policy(8, 3)
    before = sb.ope.model_based(data, policy).value
    policy[:] = policy[:, ::-1].copy()
    after = sb.ope.model_based(data, policy).value
    assert before != after == sb.ope.model_based(data.altered(), policy).value


@given(
    st.lists(
        st.fixed_dictionaries(
            {
                "passes": st.sampled_from([3, 10, 15, 20, 40, 10_000]),
                "p": st.sampled_from([2, 2, 1.5]),
                "seed": st.sampled_from([0, 0, 1]),
                "tolerance": st.sampled_from([1e-4, 1e-4, 0.1]),
            }
        ),
        min_size=2,
        max_size=12,
    )
)
def test_the_minimax_solver_goes_on_as_a_new_run_would(data, runs):
    common, policy = data.altered(), random_policy(8, 3)
    for options in runs:
        resumed = sb.ope.dualdice_minimax(common, policy, 0.9, **options)
        anew = sb.ope.dualdice_minimax(data.altered(), policy, 0.9, **options)
        assert (resumed.ratios.tolist(), resumed.caveats) == (anew.ratios.tolist(), anew.caveats)


def test_a_sweep_over_the_minimax_solvers_settings_takes_no_more_memory_as_it_goes(data):
    def memory_after(seeds):
        for seed in seeds:
            sb.ope.dualdice_minimax(common, policy, 0.9, seed=seed, passes=10)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    common, policy = data.altered(), random_policy(8, 3)
    memory_after([0])
    tracemalloc.start()
    try:
        before, after = memory_after(range(100)), memory_after(range(100, 300))
    finally:
        tracemalloc.stop()
    assert after - before < 100_000  # One run holds about 3,000 bytes.


def test_shared_work_does_not_keep_a_dataset_alive(data):
    copy = data.altered()
    for name in AGENTS:
        fit(copy, name, 0)
    for name in ESTIMATORS:
        estimate(copy, name, 0, None)
    watched = weakref.ref(copy)
    del copy
    gc.collect()
    assert watched() is None
