"""Training a behaviour and logging its episodes."""

import gymnasium as gym
import numpy as np
import pytest

import simudice_bench as sb
from simudice_bench.data.behavior import train_behavior
from simudice_bench.data.scoring import behavior_return, dataset_task
from simudice_bench.seeding import stream
from support import RandomMDP, random_policy

pytestmark = pytest.mark.usefixtures("store")


def plain_dyna_q(task, episodes, planning_steps, rng):
    table, model = task.table, {}
    q = np.zeros((table.n_states, table.n_actions))

    def draw(chances):
        return int(np.argmax(np.cumsum(chances) > rng.random()))

    def update(state, action):
        reward, next_state, terminated = model[state, action]
        target = reward + 0.99 * (0 if terminated else q[next_state].max())
        q[state, action] += 0.1 * (target - q[state, action])

    for _ in range(episodes):
        state = draw(table.start)
        for _ in range(task.horizon):
            explores = rng.random() < 0.1
            choices = np.flatnonzero(explores | (q[state] == q[state].max()))
            action = choices[int(rng.random() * len(choices))]
            rows = np.flatnonzero(table.pairs == state * table.n_actions + action)
            row = rows[draw(table.probabilities[rows])]
            model[state, action] = table.rewards[row], table.next_states[row], table.terminated[row]
            update(state, action)
            for _ in range(planning_steps):
                update(*list(model)[int(rng.random() * len(model))])
            if table.terminated[row]:
                break
            state = table.next_states[row]
    return q


@pytest.mark.parametrize("planning_steps", [0, 3])
def test_the_learner_against_plain_python(planning_steps):
    task = sb.make_task(RandomMDP(seed=2), horizon=12)
    expected = plain_dyna_q(task, 60, planning_steps, stream("behavior", 7))
    assert np.array_equal(train_behavior(task, 60, planning_steps, seed=7), expected)


def test_the_learner_finds_the_shortest_way_along_the_cliff():
    q = train_behavior(sb.make_task("cliffwalking"), 2_000)
    assert sb.evaluate(sb.greedy_policy(q), "cliffwalking").expected_return == -13


def test_training_stops_at_the_first_checkpoint_that_scores_enough():
    task = sb.make_task("frozenlake")
    checkpoints = (train_behavior(task, episodes) for episodes in range(10, 2_000, 10))
    first = next(q for q in checkpoints if sb.evaluate(sb.greedy_policy(q, 0.1), task).score >= 40)
    assert np.array_equal(train_behavior(task, stop_at_score=40), first)
    with pytest.raises(sb.BenchError, match="did not score 100"):
        train_behavior(task, 20, stop_at_score=100)


def test_actions_follow_the_given_policy_mixed_with_epsilon():
    data = sb.collect_dataset("cliffwalking", behavior=np.zeros(48, int), epsilon=0.4, episodes=100)
    expected = [0.7, 0.1, 0.1, 0.1]
    assert data.origin.behavior == pytest.approx(np.tile(expected, (48, 1)))
    assert np.bincount(data.actions) / len(data) == pytest.approx(expected, abs=0.02)


def test_logged_returns_match_the_behaviours_exact_return():
    env = RandomMDP(seed=1)
    data = sb.collect_dataset(env, behavior=random_policy(8, 3), episodes=1000, horizon=5)
    error = data.episode_returns.std() / 1000**0.5
    exact = behavior_return(data, dataset_task(data, env))
    assert data.episode_returns.mean() == pytest.approx(exact, abs=4 * error)


@pytest.mark.parametrize(
    ("env", "horizon", "length"),
    [
        ("taxi", None, 100),
        ("Taxi-v4", None, 200),
        ("taxi", 250, 250),
        ("CliffWalking-v1", None, 100),
    ],
)
def test_the_horizon_ends_an_episode_and_is_the_one_scored_on(env, horizon, length):
    stuck = np.zeros(sb.make_env(env).observation_space.n, int)
    sb.generate_dataset("me/stuck-v0", env, behavior=stuck, episodes=1, horizon=horizon)
    data = sb.load_dataset("me/stuck-v0")
    assert len(data) == data.horizon == dataset_task(data).horizon == length
    assert np.flatnonzero(data.truncated).tolist() == [length - 1]


def test_a_policy_for_each_time_step():
    right_then_down = np.eye(4)[[2, 2, 1]][:, None].repeat(16, axis=1)
    sb.generate_dataset("me/t-v0", "frozenlake", behavior=right_then_down, horizon=3, episodes=1)
    assert sb.load_dataset("me/t-v0").next_states.tolist() == [1, 2, 6]


@pytest.mark.parametrize(
    "arguments",
    [{"desc": ["SFH", "FFG"]}, {"desc": np.array(["SFH", "FFG"], dtype="c")}, {"map_name": None}],
)
def test_a_custom_or_random_lake_is_stored_with_its_map(arguments):
    env = gym.make("FrozenLake-v1", **arguments)
    sb.generate_dataset("me/lake-v0", env, episodes=3, training_episodes=5)
    task = dataset_task(sb.load_dataset("me/lake-v0"))
    assert task.table.checksum == sb.make_task(env).table.checksum


def test_a_users_class_is_found_in_the_registry_or_passed(monkeypatch):
    spec = gym.envs.registration.EnvSpec("Mine-v0", RandomMDP, max_episode_steps=6)
    with monkeypatch.context() as patch:
        patch.setitem(gym.registry, "Mine-v0", spec)
        sb.generate_dataset("me/mine-v0", gym.make("Mine-v0", seed=3), episodes=3)
        optimum = dataset_task(sb.load_dataset("me/mine-v0")).optimum
    data = sb.load_dataset("me/mine-v0")
    with pytest.raises(sb.BenchError, match="'Mine-v0' is not in Gymnasium's registry"):
        dataset_task(data)
    assert dataset_task(data, RandomMDP(seed=3)).optimum == optimum


def test_possible_steps_under_other_odds_are_still_refused():
    data = sb.collect_dataset("frozenlake", episodes=3, training_episodes=0)
    with pytest.raises(sb.BenchError, match="other dynamics"):
        dataset_task(data, "frozenlake-slippery")


def test_numpy_scalars_are_stored_as_plain_numbers():
    options = {"epsilon": np.float32(0.5), "episodes": np.int64(2), "horizon": np.int32(5)}
    sb.generate_dataset("me/x-v0", "frozenlake", seed=np.uint64(2**64 - 1), **options)
    recipe = sb.load_dataset("me/x-v0").origin.recipe
    assert recipe.items() >= {**options, "seed": 2**64 - 1}.items()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"epsilon": 1.5}, "epsilon"),
        ({"epsilon": float("nan")}, "epsilon"),
        ({"episodes": 0}, "episodes"),
        ({"episodes": 10**9}, "past the limit"),
        ({"horizon": 0}, "horizon"),
        ({"seed": -1}, "seed"),
        ({"planning_steps": -1}, "planning_steps"),
        ({"behavior": np.zeros(3)}, "shape"),
        ({"behavior": np.zeros(16), "planning_steps": 5}, "given behavior is not trained"),
        ({"env": "frozenlak"}, "Did you mean 'frozenlake'"),
        ({"env": "CartPole-v1"}, "Box observations"),
        ({"env": gym.make("Taxi-v4", fickle_passenger=True)}, "fickle"),
        ({"env": gym.wrappers.ClipReward(gym.make("Taxi-v4"), -1, 1)}, "ClipReward"),
    ],
)
def test_bad_options_write_nothing(store, options, cause):
    with pytest.raises(sb.BenchError, match=cause):
        sb.generate_dataset("me/x-v0", **{"env": "frozenlake"} | options)
    assert not store.exists()


def test_a_misspelt_option():
    with pytest.raises(sb.BenchError, match="Did you mean 'epsilon'"):
        sb.collect_dataset("frozenlake", epsilom=0.1)


def test_a_collection_that_would_pass_the_step_limit_is_refused_early():
    with pytest.raises(sb.BenchError, match="likely number of steps is 1,000,000,000, past"):
        sb.collect_dataset("cliffwalking", behavior=[0] * 48, episodes=10**6, horizon=1_000)


def test_endless_episodes_past_the_step_limit_are_refused_before_training():
    env = sb.env_from_arrays([[[1.0], [1.0]]], [[0, 1]], start=0, horizon=100_000)
    with pytest.raises(sb.BenchError, match="The number of steps is 100,000,000,000, past"):
        sb.collect_dataset(env, episodes=10**6)
