import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import simudice_bench as sb
from ope_support import dense_dualdice, logged
from simudice_bench.ope.minimax import _proximal_step
from support import episode, random_policy


@pytest.fixture(scope="module")
def taxi():
    data = sb.load_dataset("simudice/taxi-rainy/eps40-v0").sample(100)
    return data, sb.greedy_policy(data.origin.behavior_q, 0.2)


def mean_error(ratios, exact, data):
    return np.abs(ratios - exact)[data.states, data.actions].mean()


@given(
    seed=st.integers(0, 9),
    episodes=st.sampled_from([1, 3, 30]),
    gamma=st.sampled_from([0.0, 0.5, 0.95, 0.99]),
    greedy=st.booleans(),
)
def test_exact_ratios_are_those_of_a_dense_solve_of_equation_10(seed, episodes, gamma, greedy):
    data, policy = logged(seed)[1].sample(episodes), random_policy(8, 3, seed + 2)
    policy = sb.greedy_policy(policy) if greedy else policy
    result, (_, dense) = sb.ope.dualdice(data, policy, gamma), dense_dualdice(data, policy, gamma)
    assert result.ratios == pytest.approx(dense, abs=1e-8)
    equation_8 = (dense[data.states, data.actions] * data.rewards).mean()
    assert result.value * (1 - result.uncovered) == pytest.approx(equation_8, abs=1e-8)


def test_exact_ratios_match_the_dense_solve_on_taxi(taxi):
    assert sb.ope.dualdice(*taxi).ratios == pytest.approx(dense_dualdice(*taxi, 0.99)[1], abs=1e-6)


def test_a_hand_computed_case_with_an_unseen_pair():
    data = sb.Dataset.from_episodes([episode([0, 1, 2], [0, 0], [-2, 8])], 3, 2)
    result = sb.ope.dualdice(data, [[1, 0], [0.75, 0.25], [1, 0]], gamma=0.5)
    assert result.ratios.tolist() == [[1, 0], [0.375, 0], [0, 0]]
    assert result.value == 0.5 * (-2 + 0.5 * 0.75 * 8) / (1 - 0.5 * 0.25)
    assert result.uncovered == 0.5 * 0.25
    assert result.bounds == (0.5 - 2 / 8, 0.5 + 8 / 8)
    assert result.effective_sample_size == pytest.approx(1.375**2 / (1 + 0.375**2))
    assert not result.identified
    assert "Not identified: 12.5%" in repr(result)


def test_ratios_average_one_less_the_discounted_ending():
    data = sb.Dataset.from_episodes([episode([0, 1, 2, 3], [0, 0, 0], [1, 1, 1])], 4, 1)
    result = sb.ope.dualdice(data, np.zeros(4, int), 0.9)
    assert result.ratios[data.states, 0].mean() == pytest.approx(1 - 0.9**3)
    assert result.identified
    assert result.caveats == ()


@pytest.mark.parametrize("estimator", ["dualdice", "dualdice-minimax", "fitted-q"])
@pytest.mark.parametrize(("terminated", "value"), [(True, 0.3), (False, 3.0)])
def test_the_value_goes_on_through_truncation_but_not_termination(estimator, terminated, value):
    data = sb.Dataset.from_episodes([episode([0, 0], [0], [3], terminated)], 1, 1)
    assert sb.ope.estimate(estimator, data, [0], 0.9).value == pytest.approx(value, abs=1e-3)


@pytest.mark.parametrize("episodes", [3, 30, 300])
def test_bounds_hold_the_truth_in_a_deterministic_task_with_one_start(episodes):
    data = sb.load_dataset("simudice/cliffwalking/eps70-v0").sample(episodes)
    policy = random_policy(48, 4)
    low, high = sb.ope.dualdice(data, policy, 0.95).bounds
    assert low - 1e-9 <= sb.ope.true_value(policy, "cliffwalking", 0.95) <= high + 1e-9


def test_true_ratios_and_values_have_closed_forms_on_the_shortest_path():
    data = sb.load_dataset("simudice/frozenlake/eps10-v0")
    path = {0: 1, 4: 1, 8: 2, 9: 2, 10: 1, 14: 2}
    policy = [path.get(state, 0) for state in range(16)]
    assert sb.ope.true_value(policy, "frozenlake", 0.9) == pytest.approx(0.1 * 0.9**5)
    share = np.mean((data.states == 14) & (data.actions == 2))
    assert sb.ope.true_ratios(data, policy, 0.9)[14, 2] == pytest.approx(0.1 * 0.9**5 / share)


@pytest.mark.parametrize("p", [1.5, 2])
def test_minimax_converges_to_the_exact_ratios_on_taxi(taxi, p):
    exact = sb.ope.dualdice(*taxi, 0.95)
    runs = [
        sb.ope.dualdice_minimax(*taxi, 0.95, p=p, passes=passes, tolerance=1e-9)
        for passes in (3, 30, 100, 5_000)
    ]
    errors = [mean_error(run.ratios, exact.ratios, taxi[0]) for run in runs]
    assert errors == sorted(errors, reverse=True)
    assert errors[0] > 0.1
    assert runs[-1].ratios == pytest.approx(exact.ratios, abs=1e-5)
    assert runs[-1].value == pytest.approx(exact.value, abs=1e-7)
    assert any("Not converged in 3 passes" in caveat for caveat in runs[0].caveats)
    assert not any("Not converged" in caveat for caveat in runs[-1].caveats)


@given(seed=st.integers(0, 9), p=st.sampled_from([1.25, 1.5, 2, 3, 4]))
def test_minimax_reaches_the_saddle_point_of_its_own_p(seed, p):
    data, policy = logged(seed)[1], random_policy(8, 3, seed + 2)
    model, rng = sb.empirical_model(data), np.random.default_rng(seed)
    frequencies = model.counts / len(data)
    saddle = sb.ope.solve_minimax(model, frequencies, policy, 0.9, rng, p=p, tolerance=1e-10)
    exact = sb.ope.dualdice(data, policy, 0.9).ratios
    assert saddle.ratios == pytest.approx(exact, abs=1e-6)
    onward = (policy * saddle.nu).sum(axis=1)[model.next_states] * ~model.terminated
    residuals = saddle.nu - 0.9 * model.expectation(onward)
    # The ratio is f'(nu - B nu), with f(x) = |x|^p / p.
    assert np.abs(residuals[model.seen]) ** (p - 1) == pytest.approx(exact[model.seen], abs=1e-2)


@given(seed=st.integers(0, 9), passes=st.integers(1, 200))
def test_the_minimax_error_bound_holds_before_convergence(seed, passes):
    data, policy = logged(seed)[1], random_policy(8, 3, seed + 2)
    model, rng = sb.empirical_model(data), np.random.default_rng(seed)
    saddle = sb.ope.solve_minimax(model, model.counts / len(data), policy, 0.9, rng, passes=passes)
    exact = sb.ope.dualdice(data, policy, 0.9).ratios
    assert mean_error(saddle.ratios, exact, data) <= saddle.error_bound + 1e-12


@given(
    point=st.floats(-1e4, 1e4), step=st.floats(1e-4, 10), q=st.sampled_from([4 / 3, 2.0, 3.0, 5.0])
)
def test_the_proximal_step_solves_its_equation(point, step, q):
    z = _proximal_step(point, step, q)
    assert z + step * np.sign(z) * abs(z) ** (q - 1) == pytest.approx(point, rel=1e-7, abs=1e-12)


def test_minimax_depends_on_its_seed_alone(taxi):
    first, again, other = (sb.ope.dualdice_minimax(*taxi, passes=20, seed=s) for s in (1, 1, 2))
    assert first.value == again.value != other.value


@pytest.mark.parametrize(
    "option", [{"p": 1}, {"p": np.nan}, {"passes": 0}, {"tolerance": -1}, {"seed": -1}]
)
def test_minimax_refuses_bad_options(taxi, option):
    with pytest.raises(sb.BenchError, match=f"^{next(iter(option))} must"):
        sb.ope.dualdice_minimax(*taxi, **option)
