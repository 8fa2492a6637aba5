import sys
from dataclasses import replace

import numpy as np
import pytest

import simudice_bench as sb
from extras import needs_tianshou
from ope_support import dense_dualdice, logged
from support import episode, random_policy

VARIANTS = ["dualdice", "bestdice"]
POLICY = random_policy(5, 3, 7)
TRAINED = {"solver": "descent-ascent"}


def mean_error(estimate, exact, data):
    return np.abs(estimate.ratios - exact)[data.states, data.actions].mean()


@pytest.fixture
def data():
    return logged(n_states=5, episodes=25)[1]


def test_the_missing_extra_is_named(data, monkeypatch):
    monkeypatch.setitem(sys.modules, "tianshou", None)
    with pytest.raises(sb.BenchError, match=r"simudice-bench\[tianshou\]"):
        sb.ope.neural_dualdice(data, POLICY)
    with pytest.raises(sb.BenchError, match=r"neural-dualdice needs .*\[tianshou\]"):
        sb.benchmark_ope("neural-dualdice", datasets=[data])


@pytest.mark.parametrize(
    "setting",
    [
        {"variant": "gendice"},
        {"solver": "newton"},
        {"generalise": "no"},
        {"width": 1.5},
        {"updates": 0, **TRAINED},
        {"updates": 100},  # the default solver would ignore it
    ],
)
def test_bad_settings_are_named(data, setting):
    with pytest.raises(sb.BenchError, match=next(iter(setting))):
        sb.ope.neural_dualdice(data, POLICY, **setting)


@needs_tianshou
@pytest.mark.parametrize("settings", [{}, {"updates": 200, **TRAINED}])
def test_features_carry_over_to_pairs_that_the_data_lacks(settings):
    """Each state logged one action; action 1 pays 1 in states of the first kind, else 3."""
    kinds = np.arange(40) % 2
    episodes = [
        episode([s, s], [a := int(s < (10, 30)[kinds[s]])], [a * (1 + 2 * kinds[s])])
        for s in range(40)
    ]
    data = replace(sb.Dataset.from_episodes(episodes, 40, 2), features=kinds)
    always = np.ones(40, int)
    assert sb.ope.dualdice(data, always, 1, 1).value == pytest.approx(2.5)
    found = sb.ope.neural_dualdice(data, always, 1, 1, generalise=True, **settings)
    assert found.value == pytest.approx(2, abs=0.02)


@needs_tianshou
class TestLastLayer:
    @pytest.mark.parametrize("variant", VARIANTS)
    @pytest.mark.parametrize("horizon", [None, 20])
    @pytest.mark.parametrize("task", ["frozenlake", "cliffwalking", "taxi"])
    def test_one_hot_states_give_the_exact_ratios(self, task, horizon, variant):
        data = sb.load_dataset(f"simudice/{task}/eps70-v0").sample(10)
        policy = random_policy(data.n_states, data.n_actions, 0)
        exact = getattr(sb.ope, variant)(data, policy, 0.99, horizon)
        found = sb.ope.neural_dualdice(data, policy, 0.99, horizon, variant=variant)
        assert found.ratios == pytest.approx(exact.ratios, abs=1e-6)
        assert found.value == pytest.approx(exact.value)
        assert found.caveats == exact.caveats

    def test_so_do_features_and_a_policy_that_changes(self, data):
        data = replace(data, features=np.random.default_rng(0).normal(size=(5, 2)))
        policy = np.array([random_policy(5, 3, seed) for seed in range(3)])
        exact = sb.ope.dualdice(data, policy, 0.8, 3).ratios
        assert sb.ope.neural_dualdice(data, policy, 0.8, 3).ratios == pytest.approx(exact)

    def test_narrow_networks_solve_their_own_saddle_problem_and_earn_a_caveat(self, data):
        """Features that tell no states apart leave one ratio for each action."""
        blind = replace(data, features=np.zeros(5))
        found = sb.ope.neural_dualdice(blind, POLICY, 0.9, width=1)
        actions, n = np.eye(3)[data.actions], len(data)
        onward = 0.9 * ~data.terminated[:, None] * POLICY[data.next_states]
        inflow = 0.1 * POLICY[data.initial_states].mean(axis=0)
        ratios = np.linalg.solve((actions - onward).T @ actions / n, inflow)
        assert found.ratios == pytest.approx(np.tile(ratios, (5, 1)))
        assert "Not converged" in found.caveats[0]
        assert "Raise width" in found.caveats[0]


@needs_tianshou
class TestTraining:
    @pytest.mark.parametrize("variant", VARIANTS)
    def test_on_one_hot_features_it_converges_to_the_exact_ratios(self, data, variant):
        exact = sb.ope.dualdice(data, POLICY, 0.9)
        assert exact.identified
        one_hot = replace(data, features=np.eye(5))
        found = sb.ope.neural_dualdice(
            one_hot, POLICY, 0.9, variant=variant, updates=400, **TRAINED
        )
        assert mean_error(found, exact.ratios, data) < 0.005
        assert found.value == pytest.approx(exact.value, abs=1e-3)
        assert found.caveats == ()

    def test_it_does_so_too_where_the_data_lacks_pairs(self):
        data = logged(n_states=5, episodes=3)[1]
        found = sb.ope.neural_dualdice(data, POLICY, 0.9, updates=400, **TRAINED)
        assert found.uncovered > 0.1
        assert mean_error(found, dense_dualdice(data, POLICY, 0.9)[1], data) < 0.005

    def test_it_does_so_with_a_horizon_and_a_policy_that_changes(self, data):
        policy = np.array([random_policy(5, 3, seed) for seed in range(2)])
        exact = sb.ope.dualdice(data, policy, 0.8, 2)
        found = sb.ope.neural_dualdice(
            data, policy, 0.8, 2, updates=500, batch_size=1_000, **TRAINED
        )
        assert mean_error(found, exact.ratios, data) < 0.005
        assert found.expected_return == pytest.approx(exact.expected_return, abs=0.005)
        assert found.caveats == ()

    def test_stopping_short_earns_a_caveat(self, data):
        assert (
            "Not converged"
            in sb.ope.neural_dualdice(data, POLICY, 0.9, updates=5, **TRAINED).caveats[0]
        )

    def test_the_seed_alone_decides_the_batches(self, data):
        first, again, other = (
            sb.ope.neural_dualdice(
                data, POLICY, updates=5, batch_size=8, seed=seed, **TRAINED
            ).value
            for seed in (1, 1, 2)
        )
        assert first == again != other

    def test_divergence_is_an_error(self, data):
        with pytest.raises(sb.BenchError, match="diverged"):
            sb.ope.neural_dualdice(data, POLICY, updates=5, learning_rate=1e30, **TRAINED)
