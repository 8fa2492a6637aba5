"""Datasets built directly, and `save` with everything that a dataset may carry."""

import json
import pickle
import shutil
from dataclasses import replace

import gymnasium as gym
import minari
import numpy as np
import pytest

import simudice_bench as sb
from minari_support import buffer
from simudice_bench.data.minari.reader import read_minari
from support import RandomMDP, random_policy

pytestmark = pytest.mark.usefixtures("store")
FIELDS = {
    "states": [0, 1, 2],
    "actions": [1, 0, 1],
    "rewards": [0.5, 0, 1],
    "next_states": [1, 2, 0],
    "terminated": [0, 1, 0],
    "truncated": [0, 0, 0],
    "episode_lengths": [2, 1],
    "n_states": 3,
    "n_actions": 2,
    "horizon": 7,
}


def both_ways(dataset_id):
    """From the cache, and from Minari's files."""
    return sb.load_dataset(dataset_id), read_minari(dataset_id)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"states": [0, 1, 3]}, "episode 1, step 0: state 3 is out of range"),
        ({"states": [-1, 1, 2]}, "state -1 is out of range"),
        ({"next_states": [1, 10**12, 0]}, "step 1: next state 1000000000000 is out"),
        ({"actions": [0, 0.5, 1]}, "action 0.5"),
        ({"rewards": [0, np.nan, 0]}, "reward is nan"),
        ({"rewards": [0, 0]}, "add up to 3 steps, but it has 2 rewards"),
        ({"rewards": ["a", "b", "c"]}, "flat array of numbers"),
        ({"episode_lengths": [3, 0]}, "at least 1"),
        ({"episode_lengths": [3]}, "goes on after it has terminated"),
        ({"episode_lengths": []}, "no episodes"),
        ({"next_states": [2, 2, 0]}, "step 0: the next state is not 1"),
        ({"n_states": 2.5}, "n_states"),
        ({"horizon": 0}, "horizon"),
        ({"propensities": [0.5, 0, 1]}, "step 1: the propensity is 0"),
        ({"propensities": [0.5]}, "1 propensities"),
        ({"features": np.zeros((4, 2))}, "each of its 3 states"),
        ({"action_labels": ["a"]}, "2 labels"),
    ],
)
def test_a_dataset_built_directly_is_checked(change, cause):
    with pytest.raises(sb.BenchError, match=cause):
        sb.Dataset(**FIELDS | change)


@pytest.mark.parametrize(
    "labels", [["NA", "007", "=é"], [10, 20, 5], [("a", 1), ("a", 2), ("b", 1)], [1, "1", 2.5]]
)
def test_logs_without_an_environment_come_back_whole(labels):
    extras = {"features": np.eye(3, dtype=np.uint8), "propensities": [0.1, 1, 0.25]}
    data = sb.Dataset(**FIELDS, **extras, state_labels=labels, action_labels=["no", "yes"])
    assert data.save("me/logs-v0").origin.id == "me/logs-v0"
    for back in (*both_ways("me/logs-v0"), pickle.loads(pickle.dumps(data))):
        assert (back.checksum, back.horizon) == (data.checksum, 7)
        assert (back.state_labels.tolist(), back.action_labels.tolist()) == (labels, ["no", "yes"])
        assert back.propensities.tolist() == [0.1, 1, 0.25]
        np.testing.assert_array_equal(back.features, extras["features"], strict=True)
    assert minari.load_dataset("me/logs-v0")[0].observations.tolist() == [0, 1, 2]
    with pytest.raises(sb.BenchError, match="stores no environment"):
        sb.make_env(back)


def test_a_label_that_is_no_plain_value_writes_nothing():
    with pytest.raises(sb.BenchError, match="cannot be stored"):
        sb.Dataset(**FIELDS, action_labels=[object(), 1]).save("me/logs-v0")
    assert not minari.list_local_datasets()


def test_added_episodes_lose_the_propensities_but_not_the_labels():
    sb.Dataset(**FIELDS, propensities=[1, 1, 1], action_labels=[3, 4]).save("me/logs-v0")
    more = buffer([0, 1], [0], [0.0], [True], [False])
    minari.load_dataset("me/logs-v0").update_dataset_from_buffer([more])
    back = sb.load_dataset("me/logs-v0")
    assert (back.n_episodes, back.propensities, back.action_labels.tolist()) == (3, None, [3, 4])


@pytest.fixture
def logged():
    task = sb.make_task(RandomMDP(), 9)
    noisy = replace(task, table=replace(task.table, reward_noise=0.5))
    return sb.collect_dataset(noisy, behavior=random_policy(8, 3), episodes=6)


def test_the_table_is_stored_as_data(logged):
    logged.sample(4).save("me/part-v0")
    expected = sb.evaluate(random_policy(8, 3), logged).expected_return
    recovered = minari.load_dataset("me/part-v0").recover_environment()
    for back in (*both_ways("me/part-v0"), recovered):
        assert sb.evaluate(random_policy(8, 3), back).expected_return == expected
        assert sb.make_task(sb.make_env(back)).table.reward_noise == 0.5
    assert sb.load_dataset("me/part-v0").origin.recipe is None


def test_minari_never_recovers_another_datasets_table(logged, store):
    logged.save("me/a-v0")
    shutil.copytree(store / "me/a-v0", store / "me/b-v0")
    sb.generate_dataset("me/a-v0", RandomMDP(seed=1), episodes=1, overwrite=True)
    with pytest.raises(sb.BenchError, match="now holds another table"):
        minari.load_dataset("me/b-v0").recover_environment()
    assert sb.make_task(sb.load_dataset("me/b-v0")).optimum == sb.make_task(logged).optimum


@pytest.mark.parametrize("entry", ["next_states", "offsets"])
def test_a_stored_table_that_points_outside_itself_is_refused(logged, store, entry):
    logged.save("me/a-v0")
    path = store / "me/a-v0/data/extras.npz"
    with np.load(path) as file:
        entries = dict(file)
    entries[f"extras.task.table.{entry}"][3] = 10**9
    np.savez(path, **entries)
    with pytest.raises(sb.BenchError, match=r"extras\.npz cannot be read"):
        sb.load_dataset("me/a-v0")


def test_the_environment_given_to_save_is_checked_and_kept(store):
    played = sb.collect_dataset("frozenlake", episodes=3, training_episodes=0)
    bare = sb.Dataset.from_episodes(played.episodes(), 16, 4)
    with pytest.raises(sb.BenchError, match="16 states"):
        bare.save("me/lake-v0", env="taxi")
    bare.save("me/lake-v0", env=gym.make("FrozenLake-v1", is_slippery=False, max_episode_steps=99))
    for back in both_ways("me/lake-v0"):
        assert (sb.make_env(back).spec.id, sb.make_task(back).horizon) == ("FrozenLake-v1", 99)
    assert json.loads((store / "me/lake-v0/data/metadata.json").read_bytes())["ref_max_score"] == 1


def test_nothing_is_replaced_unasked(logged):
    logged.save("me/a-v0")
    with pytest.raises(sb.BenchError, match="already exists"):
        logged.sample(2).save("me/a-v0")
    with pytest.raises(sb.BenchError, match="never changes"):
        logged.save("simudice/taxi/eps10-v0", overwrite=True)
    assert sb.load_dataset("me/a-v0").n_episodes == 6
    logged.sample(2).save("me/a-v0", overwrite=True)
    assert sb.load_dataset("me/a-v0").n_episodes == 2
