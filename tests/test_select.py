"""`select`: the choice, and the honesty of what it says about it."""

import numpy as np
import pandas as pd
import pytest

import simudice_bench as sb
from simudice_bench.logs.cross_fitting import Judge
from simudice_bench.tracks.agents import agent_registry
from support import episode


def bandit(means, n, seed=0):
    """One-step episodes with uniform states and actions; `means` is (S, A), the noise is 1."""
    rng, means = np.random.default_rng(seed), np.array(means, float)
    s, a = (rng.integers(size, size=n) for size in means.shape)
    frame = pd.DataFrame({"s": s, "a": a, "r": means[s, a] + rng.normal(size=n), "done": True})
    return sb.Dataset.from_frame(frame, horizon=1)


def always(action):
    return lambda data, rng: np.full(data.n_states, action)


def greedy(data, rng):
    return sb.empirical_model(data).mean_rewards.argmax(axis=1)


def test_a_clear_gain_is_found_and_measured():
    choice = sb.select(bandit([[0, 2], [2, 0]], 400))
    assert set(choice.table.agent) == {*agent_registry().defaults, "behavior"}
    assert choice.policy.argmax(axis=1).tolist() == [1, 0]
    assert choice.low < 2 < choice.high < choice.low + 0.8
    assert choice.logged_return == pytest.approx(1, abs=0.2)
    assert choice.gain.low < 1 < choice.gain.high
    assert choice.verdict.startswith("The data supports switching")
    row = choice.table[choice.table.chosen].squeeze()
    assert (row.agent, row.low, row.high) == (choice.agent, choice.low, choice.high)


def test_an_agent_that_fits_noise_is_not_believed():
    choice = sb.select(bandit(np.zeros((100, 10)), 4_000), greedy)
    assert choice.table.in_sample[0] > 0.7
    assert choice.expected_return == pytest.approx(0, abs=0.15)
    assert choice.low < 0 < choice.high
    assert choice.verdict.startswith("The data does not support switching")


def test_the_interval_holds_after_choosing_the_luckiest_of_many():
    equals = {f"arm {action}": always(action) for action in range(12)}
    choices = [sb.select(bandit(np.zeros((1, 12)), 600, seed), equals) for seed in range(12)]
    assert np.mean([choice.expected_return for choice in choices]) > 0.15  # the winner's curse
    assert all(choice.low < 0 < choice.high for choice in choices)
    assert not any(choice.supports_switching for choice in choices)


def test_agents_are_judged_on_other_episodes_and_see_no_more_than_in_the_harness():
    data, seen = bandit([[0, 0]], 40), []

    def spy(sample, rng):
        seen.append(sample)
        return [0]

    sb.select(data.altered(propensities=np.full(40, 0.5)), spy)
    first, second, *_, whole = (set(sample.rewards) for sample in seen)
    assert (len(first), first & second, first | second) == (20, set(), whole)
    assert all(sample.propensities is sample.state_labels is None for sample in seen)


def test_an_agent_that_remembers_is_judged_on_its_first_fit():
    sums = np.zeros((200, 4))

    def hoarder(data, rng):
        np.add.at(sums, (data.states, data.actions), data.rewards)
        return sums.argmax(axis=1)

    with pytest.warns(UserWarning, match="two different policies"):
        choice = sb.select(bandit(np.zeros((200, 4)), 6_000), hoarder)
    assert choice.expected_return == pytest.approx(0, abs=0.1)  # both fits would give 0.2


@pytest.mark.parametrize(("lead", "expected"), [(1.0, "mine"), (0.0, "behavior")])
def test_the_safest_stays_unless_it_is_clearly_beaten(lead, expected):
    data = bandit([[0, 0]], 400)
    for action in (0, 1):  # the second action leads by this much, exactly
        shift = (lead + 0.01) * action - data.rewards[data.actions == action].mean()
        data = data.altered(rewards=data.rewards + shift * (data.actions == action))
    assert sb.select(data, {"mine": always(1), "behavior": "behavior"}).agent == expected


@pytest.mark.parametrize("data", [bandit([[0, 9]], 12), bandit(np.zeros((300, 4)), 100)])
def test_too_little_data_gives_the_safest(data):
    choice = sb.select(data, ["value-iteration", "behavior"])
    assert (choice.agent, choice.supports_switching) == ("behavior", False)
    assert "too little data" in choice.verdict


def test_a_single_episode_rules_nothing_out():
    data = sb.Dataset.from_episodes([episode([0, 1, 0], [0, 1], [1, 3], False)], 2, 2, horizon=2)
    choice = sb.select(data)
    assert (choice.agent, choice.low, choice.high) == ("plan-or-clone", 1, 6)


def test_one_long_run_is_cut_into_episodes():
    actions = np.random.default_rng(0).integers(2, size=600)
    data = sb.Dataset.from_episodes([episode([0] * 601, actions, actions, False)], 1, 2, horizon=10)
    choice = sb.select(data, "value-iteration")
    assert (choice.expected_return, choice.logged_return) == pytest.approx((10, actions.sum() / 60))
    assert choice.supports_switching


def test_episodes_that_stop_early_do_not_flatter_the_policy():
    lengths = [10] + [2] * 99
    episodes = [episode([0] * (n + 1), np.arange(n) % 2, [1] * n, False) for n in lengths]
    choice = sb.select(sb.Dataset.from_episodes(episodes, 1, 2, horizon=10), "value-iteration")
    assert (choice.expected_return, choice.logged_return) == pytest.approx((10, 2.08))
    assert choice.behavior.expected_return == pytest.approx(10)
    assert not choice.supports_switching


@pytest.mark.parametrize(("second", "expected"), [(1, 0), (0, 1)], ids=["sure", "random"])
def test_a_loop_seen_once_holds_a_policy_only_where_outcomes_never_vary(second, expected):
    episodes = [episode([0, 0, 1], [0, 1], [0, 1]), episode([0, second], [1], [1])]
    judge = Judge(sb.Dataset.from_episodes(episodes, 2, 2))
    assert judge(np.eye(2)[[0, 0]]).expected_return == pytest.approx(expected)


def test_a_large_log_spares_optidice_its_smallest_alpha():
    agents = set(sb.select(bandit([[0, 1]], 501)).table.agent)
    assert agents & {"optidice", "optidice[alpha=0.1]"} == {"optidice[alpha=0.1]"}


def test_the_seed_decides_the_split():
    data = bandit(np.zeros((20, 3)), 400)
    first, again, other = (sb.select(data, greedy, seed).expected_return for seed in (1, 1, 2))
    assert first == again != other


def test_a_failing_agent_is_named_and_the_others_go_on():
    data, broken = bandit([[0, 1]], 40), {"broken": lambda data, rng: 1 / 0}
    choice = sb.select(data, broken | {"fine": always(1)})
    assert choice.agent == "fine"
    assert choice.table.error.tolist() == ["", "ZeroDivisionError: division by zero"]
    with pytest.raises(sb.BenchError, match=r"No agent gave a policy\. broken: ZeroDivision"):
        sb.select(data, broken)
    with pytest.raises(sb.BenchError, match="no parameter 'alpah'"):
        sb.select(data, ["bc", "cql[alpah=1]"])
    with pytest.raises(sb.BenchError, match="takes a Dataset, not DataFrame"):
        sb.select(data.to_pandas())


def test_the_registered_agent_is_the_whole_procedure():
    data = sb.load_dataset("simudice/switches/softmax-v0").sample(50)
    seed = int(np.random.default_rng(3).integers(2**63))
    policy = sb.make_agent("select").fit(data.anonymous(), np.random.default_rng(3))
    choice = sb.select(data, seed=seed)
    assert (policy == choice.policy).all()
    assert choice.low <= sb.evaluate(policy, data).expected_return <= choice.high
    assert "select" not in agent_registry().defaults
