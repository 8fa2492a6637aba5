import subprocess
import sys
import weakref
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import simudice_bench as sb
from ope_support import logged
from support import episode, random_policy

ESTIMATORS = sb.ope.ESTIMATORS
NAMES = [name for name in ESTIMATORS if "neural" not in name]
BEHAVIOR_FREE = [
    name for name in NAMES if "behavior" not in (ESTIMATORS[name].__kwdefaults__ or {})
]
UNIFORM = np.full((2, 2), 0.5)
TARGET = [[0.8, 0.2], [0.25, 0.75]]
# The policy ratios are 1.6 then 1.5 in the first episode, and 0.4 in the second.
TWO = sb.Dataset.from_episodes(
    [episode([0, 1, 0], [0, 1], [1, 2]), episode([0, 1], [1], [4])], 2, 2
)


def test_ordinary_importance_sampling_by_hand():
    result = sb.ope.importance_sampling(TWO, TARGET, 0.5, behavior=UNIFORM)
    assert result.value == pytest.approx(0.5 * (1.6 * 1 + 0.5 * 2.4 * 2 + 0.4 * 4) / 2)
    assert result.effective_sample_size == pytest.approx(3.2**2 / (1.6**2 + 1.2**2 + 0.4**2))
    assert result.ratios == pytest.approx(3 * 0.25 * np.array([[1.6, 0.4], [0, 1.2]]))


def test_weighted_importance_sampling_keeps_ended_episodes_in_the_normaliser():
    result = sb.ope.weighted_importance_sampling(TWO, TARGET, 0.5, behavior=UNIFORM)
    assert result.value == pytest.approx(0.5 * ((1.6 + 0.4 * 4) / 2 + 0.5 * 2.4 * 2 / 2.8))


def test_doubly_robust_by_hand():
    # Fitted to the other episode, V(0) is 0.2 * 4 for the first and 0.8 * 1.75 for the second.
    first, second = 0.8 + 1.6 * 1 + 0.5 * 2.4 * 2, 1.4 + 0.4 * 4
    result = sb.ope.doubly_robust(TWO, TARGET, 0.5, behavior=UNIFORM)
    assert result.value == pytest.approx(0.5 * (first + second) / 2)


def test_doubly_robust_is_exact_where_its_model_is():
    data = sb.load_dataset("simudice/frozenlake/eps70-v0")
    policy = sb.greedy_policy(data.origin.behavior_q)
    truth = sb.ope.true_value(policy, "frozenlake", 0.95)
    assert sb.ope.doubly_robust(data, policy, 0.95).value == pytest.approx(truth)
    assert sb.ope.importance_sampling(data, policy, 0.95).value != pytest.approx(truth, rel=1e-3)


def test_state_ratio_dualdice_by_hand():
    # State 0 holds mass 0.5, and sends 0.5 * (1.6 / 2) of it to state 1.
    result = sb.ope.dualdice_state(TWO, TARGET, 0.5, behavior=UNIFORM)
    assert result.value == pytest.approx((0.5 * (1.6 * 1 + 0.4 * 4) / 2 + 0.2 * 1.5 * 2) / 1.2)


def test_stationary_ratios_by_hand():
    # The same weights, 0.4, 0.3 and 0.1; the last two terminate and count twice in the total.
    result = sb.ope.stationary_ratios(TWO, TARGET, 0.5, behavior=UNIFORM)
    assert result.value == pytest.approx((0.4 * 1 + 0.3 * 2 + 0.1 * 4) / 1.2)


@given(seed=st.integers(0, 9))
def test_state_ratio_dualdice_minimises_its_objective(seed):
    data, policy = logged(seed)[1], random_policy(8, 3, seed + 2)
    rho = (policy / data.origin.behavior)[data.states, data.actions]
    visits, bellman = np.bincount(data.states, minlength=8), np.zeros((8, 8))
    np.add.at(bellman, (data.states, data.next_states), 0.9 * rho * ~data.terminated)
    seen = visits > 0
    residual = np.eye(seen.sum()) - bellman[seen][:, seen] / visits[seen, None]
    starts = np.bincount(data.initial_states, minlength=8)[seen] / data.n_episodes
    ratios = np.zeros(8)
    hessian = residual.T @ (visits[seen, None] / len(data) * residual)
    ratios[seen] = residual @ np.linalg.solve(hessian, 0.1 * starts)
    weights = ratios[data.states] * rho
    expected = (weights * data.rewards).sum() / (weights * (1 + 9 * data.terminated)).sum()
    assert sb.ope.dualdice_state(data, policy, 0.9).value == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(("gamma", "caveat"), [(0.9, "negative"), (0.5, "no unique minimum")])
def test_state_ratios_say_when_the_sampled_flow_grows(gamma, caveat):
    loop = sb.Dataset.from_episodes([episode([0, 0], [0], [1], terminated=False)], 2, 2)
    result = sb.ope.dualdice_state(loop, [0, 0], gamma, behavior=UNIFORM)
    assert caveat in result.caveats[0]
    assert sb.ope.stationary_ratios(loop, [0, 0], gamma, behavior=UNIFORM).ratios.min() >= 0


@given(seed=st.integers(0, 9), episodes=st.sampled_from([1, 30]), gamma=st.floats(0, 0.999))
def test_fitted_q_equals_exact_dualdice(seed, episodes, gamma):
    question = logged(seed)[1].sample(episodes), random_policy(8, 3, seed), gamma
    exact = sb.ope.dualdice(*question)
    raw = exact.value * (1 - exact.uncovered)
    assert sb.ope.fitted_q(*question).value == pytest.approx(raw, abs=1e-7)


@pytest.mark.parametrize("name", NAMES)
def test_every_estimator_nears_the_truth_with_much_data(name):
    env, data = logged(3, episodes=4_000, horizon=40)
    policy = (data.origin.behavior + sb.greedy_policy(sb.make_task(env).table.mean_rewards)) / 2
    truth = sb.ope.true_value(policy, env, 0.7)
    assert abs(truth - sb.ope.true_value(data.origin.behavior, env, 0.7)) > 0.25
    result = sb.ope.estimate(name, data, policy, 0.7)
    assert result.value == pytest.approx(truth, abs=0.05)
    assert result.identified
    if result.ratios is not None:
        errors = np.abs(result.ratios - sb.ope.true_ratios(data, policy, 0.7, env))
        assert errors[data.states, data.actions].mean() < 0.08


@pytest.mark.parametrize("name", ["importance-sampling", "weighted-importance-sampling"])
def test_importance_sampling_on_policy_is_the_mean_return_and_says_what_was_cut_off(name):
    data = logged(ending=0.0)[1]
    result = sb.ope.estimate(name, data, data.origin.behavior, 0.95)
    returns = (0.95**data.steps * data.rewards).sum() / data.n_episodes
    assert result.value == pytest.approx(0.05 * returns)
    assert f"account for {100 * (1 - 0.95**20):.3g}%" in result.caveats[-1]


def test_long_products_of_ratios_never_give_a_silent_infinity():
    data = sb.Dataset.from_episodes([episode([0] * 2001, [0] * 2000, [1] * 2000)], 2, 2, 2000)
    result = sb.ope.weighted_importance_sampling(data, [0, 0], 0.99, behavior=UNIFORM)
    assert result.value == pytest.approx(1 - 0.99**2000)
    for estimator in sb.ope.importance_sampling, sb.ope.doubly_robust:
        with pytest.raises(sb.BenchError, match="overflow"):
            estimator(data, [0, 0], 0.99, behavior=UNIFORM)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("gamma", [0, 0.9])
def test_a_policy_wholly_off_the_data_is_not_identified(name, gamma):
    data = sb.collect_dataset("cliffwalking", behavior=np.zeros(48, int), episodes=2, seed=1000)
    result = sb.ope.estimate(name, data, np.ones(48, int), gamma)
    assert not result.identified
    assert result.bounds == pytest.approx((-1, 0))
    assert result.interval() == pytest.approx((-1, 0))
    assert "never shows" in result.interval().reason or not gamma
    if name not in ("model-based", "gendice", "bestdice", "coindice"):  # these fill the gap in
        assert (result.value, result.effective_sample_size) == (0, 0)


@pytest.mark.parametrize("name", NAMES)
def test_only_some_estimators_need_the_behaviour_and_they_say_so(name):
    data, policy = logged()[1], random_policy(8, 3)
    estimator = sb.ope.ESTIMATORS[name]
    expected = estimator(data, policy).value
    if name in BEHAVIOR_FREE:
        assert estimator(data.anonymous(), policy).value == expected
        return
    with pytest.raises(sb.BenchError, match=f"{estimator.__name__} needs the behaviour's"):
        estimator(data.anonymous(), policy)
    assert estimator(data.anonymous(), policy, behavior=data.origin.behavior).value == expected
    with pytest.raises(sb.BenchError, match="The behaviour never takes action"):
        estimator(data, policy, behavior=np.zeros(8, int))


@pytest.mark.parametrize("name", NAMES)
def test_bad_input_is_refused(name):
    data, policy = logged()[1], random_policy(8, 3)
    for arguments, message in [
        (("simudice/taxi/eps40-v0", policy), "must be a Dataset"),
        ((data, policy[:4]), "has shape"),
        ((data, 2 * policy), "sum to 2"),
        ((data, policy, 1, 0), "horizon must be"),
        ((data, np.array([policy] * 3), 0.9), "has shape"),
        *(((data, policy, gamma), "gamma must be") for gamma in (1.1, -0.1, np.nan, "0.9")),
    ]:
        with pytest.raises(sb.BenchError, match=message):
            sb.ope.ESTIMATORS[name](*arguments)


def test_a_users_estimator_gets_diagnostics_and_a_bootstrap():
    result = sb.ope.estimate(lambda data, policy, gamma: data.rewards.mean(), TWO, TARGET, 0.5)
    assert result.value == pytest.approx(7 / 3)
    assert result.uncovered == pytest.approx(0.5 * 0.8 * 0.25)
    assert result.interval(widen=False, method="bootstrap") == (1.5, 2.0)
    result = sb.ope.estimate(lambda *_: (1, np.ones((2, 2))), TWO, TARGET)
    assert result.ratios.tolist() == [[1, 1], [0, 1]]
    assert result.effective_sample_size == 3


@pytest.mark.parametrize("rest", [[(1, 3)], [np.array([1, 3])], [1, 3], [np.ones((2, 2)), [1, 3]]])
def test_a_users_estimator_may_return_an_interval(rest):
    result = sb.ope.estimate(lambda *_: (2, *rest), TWO, TARGET, 0.5)
    assert (result.interval(), result.return_interval()) == ((1, 3), (2, 6))
    assert (result.ratios is not None) == (np.ndim(rest[0]) == 2)
    for option in {"level": 0.9}, {"widen": False}:
        with pytest.raises(sb.BenchError, match="own interval is at level"):
            result.interval(**option)


def test_a_users_estimator_gets_the_horizon_or_is_refused():
    result = sb.ope.estimate(lambda data, policy, gamma, horizon: 1 / horizon, TWO, TARGET, 1, 4)
    assert (result.value, result.expected_return) == (0.25, 1)
    with pytest.raises(sb.BenchError, match="takes no horizon"):
        sb.ope.estimate(lambda data, policy, gamma: 0, TWO, TARGET, 1, 4)


@pytest.mark.parametrize("name", NAMES)
def test_unvisited_states_change_nothing(name):
    data, policy = logged()[1], random_policy(8, 3)
    data = replace(data.anonymous(), propensities=data.origin.behavior[data.states, data.actions])
    moved = {"states": 1000 * data.states, "next_states": 1000 * data.next_states}
    spread, table = replace(data, **moved, n_states=8000), policy.repeat(1000, axis=0)
    one, other = ESTIMATORS[name](data, policy, 0.9), ESTIMATORS[name](spread, table, 0.9)
    assert (other.value, *other.interval()) == pytest.approx((one.value, *one.interval()))
    if one.ratios is not None:
        assert other.ratios[::1000] == pytest.approx(one.ratios)
        assert other.ratios.sum() == pytest.approx(one.ratios.sum())
    table[7_999, 0] = np.nan
    with pytest.raises(sb.BenchError, match="state 7999"):
        ESTIMATORS[name](spread, table)


def test_estimating_does_not_keep_a_dataset_alive():
    data = TWO.sample(2)
    sb.ope.dualdice(data, TARGET).interval()
    reference = weakref.ref(data)
    del data
    assert reference() is None


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (None, "not NoneType"),
        (np.nan, "not nan"),
        ((1.0, np.ones(3)), "shape"),
        ((1.0, [[1], [1, 2]]), "shape"),
        ((1.0, np.full((2, 2), np.inf)), "infinity"),
        ((1.0, (2.0, 1.0)), "from low to high"),
        ((1.0, (np.nan, 1.0)), "from low to high"),
        ((1.0, np.ones((2, 2)), "wide"), "two numbers"),
    ],
)
def test_a_users_bad_answer_is_refused(answer, message):
    with pytest.raises(sb.BenchError, match=message):
        sb.ope.estimate(lambda *_: answer, TWO, TARGET)


def test_the_package_imports_nothing_heavy():
    code = "import sys, simudice_bench.ope; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"pandas", "matplotlib", "minari", "scipy.sparse"} & set(done.stdout.split())
