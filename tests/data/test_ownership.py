"""A dataset owns its arrays: nothing that was given to it, or that it gave out, can change it."""

import copy
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import simudice_bench as sb
from extras import needs_tianshou
from simudice_bench.data.origin import Origin

FIELDS = {
    "states": [0, 1, 2],
    "actions": [1, 0, 1],
    "rewards": [0.5, 0.0, 1.0],
    "next_states": [1, 2, 0],
    "terminated": [False, True, False],
    "truncated": [False, False, True],
    "episode_lengths": [2, 1],
    "features": [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]],
    "propensities": [0.5, 0.25, 1.0],
    "state_labels": [10, 20, 30],
    "action_labels": [7, 8],
}
ORIGIN = {"behavior": [[0.5, 0.5]] * 3, "behavior_q": [[1.0, 2.0]] * 3, "reset_seeds": [4, 5]}
SIZES = {"n_states": 3, "n_actions": 2, "horizon": 7}
DERIVED = "episode_ids", "steps", "initial_states", "episode_starts", "episode_returns"


def build(**given):
    values = FIELDS | ORIGIN | given
    origin = Origin(**{name: np.asarray(values[name]) for name in ORIGIN})
    return sb.Dataset(**{name: values[name] for name in FIELDS}, **SIZES, origin=origin)


def arrays(data):
    held = {name: getattr(data, name) for name in (*FIELDS, *DERIVED)}
    held |= {name: getattr(data.origin, name) for name in ORIGIN}
    return {name: array for name, array in held.items() if array is not None}


def contents(data):
    return {name: array.tolist() for name, array in arrays(data).items()}


def read_only_view(array):
    """pandas 3 gives its columns out like this."""
    view = array.view()
    view.flags.writeable = False
    return view


@pytest.mark.parametrize("handed_over", [np.asarray, read_only_view, memoryview])
@pytest.mark.parametrize("name", FIELDS | ORIGIN)
def test_an_array_that_is_edited_later(name, handed_over):
    mine = np.array((FIELDS | ORIGIN)[name])
    data = build(**{name: handed_over(mine)})
    mine[...] = 0
    assert contents(data) == contents(build())


def test_an_array_that_is_read_only_for_a_while():
    rewards = np.array(FIELDS["rewards"])
    rewards.flags.writeable = False
    data = replace(build(), rewards=rewards)
    rewards.flags.writeable = True
    rewards[:] = 9
    assert data.rewards.tolist() == FIELDS["rewards"]


def test_columns_of_a_frame_that_is_edited_later():
    frame = pd.DataFrame({name: FIELDS[name] for name in ("states", "rewards", "propensities")})
    built, altered = build(**frame), build().altered(rewards=frame["rewards"].to_numpy())
    frame.loc[0] = 10**9, 99.0, 0.125
    assert contents(built) == contents(altered) == contents(build())


WAYS_IN = {
    "from_frame": lambda log: sb.Dataset.from_frame(pd.DataFrame(log, copy=False)),
    "from_d4rl": lambda log: sb.Dataset.from_d4rl(log),
    "from_episodes": lambda log: sb.Dataset.from_episodes(
        [sb.Episode(log["s"], log["a"][1:], log["r"][1:], log["done"][1:], log["done"][1:])],
        n_states=3,
        n_actions=2,
        origin=Origin(reset_seeds=log["s"][2:]),
    ),
}


@pytest.mark.parametrize("handed_over", [np.asarray, read_only_view])
@pytest.mark.parametrize("way", WAYS_IN)
def test_a_log_that_is_edited_later(way, handed_over):
    log = {"s": [0, 1, 2], "a": [0, 1, 0], "r": [1.0, 2, 3], "done": [False, False, True]}
    log = {name: np.array(values) for name, values in (log | {"pscore": [0.5, 1, 1]}).items()}
    data = WAYS_IN[way]({name: handed_over(array) for name, array in log.items()})
    before = contents(data)
    for array in log.values():
        array[...] = 0
    assert contents(data) == before


def test_an_export_that_is_edited_after_reading_it_back():
    exported = build().to_d4rl()
    data = sb.Dataset.from_d4rl(exported)
    before = contents(data)
    for array in exported.values():
        np.asarray(array)[...] = 0
    assert contents(data) == before


@pytest.mark.parametrize("form", [read_only_view, sparse.csr_array])
def test_an_mdp_and_a_behavior_that_are_edited_later(form):
    transitions, rewards = np.eye(2)[[0, 1, 1, 0]], np.array([[0.0, 1], [2, 0]])
    start, behavior = np.array([1.0, 0]), np.array([[0.0, 1], [1, 0]])
    given = form(transitions), form(rewards)
    env = sb.env_from_arrays(*given, read_only_view(start), horizon=3)
    data = sb.collect_dataset(env, behavior=read_only_view(behavior), episodes=2)
    stored = [each.data for each in given if sparse.issparse(each)]
    for array in (transitions, rewards, start, behavior, *stored):
        array[...] = 0
    assert sb.evaluate(data.origin.behavior, data).expected_return == 5


WAYS_ON = {
    "as it is": lambda data: data,
    "sample": lambda data: data.sample(1),
    "anonymous": lambda data: data.anonymous(),
    "pickle": lambda data: pickle.loads(pickle.dumps(data)),
    "deepcopy": copy.deepcopy,
    "save": lambda data: data.save("me/owned-v0"),
    "load": lambda data: sb.load_dataset(data.save("me/owned-v0").origin.id),
    "standard": lambda _: sb.load_dataset("simudice/frozenlake/eps10-v0"),
    "drawn": lambda _: sb.load_dataset("simudice/garnet/softmax-v0"),
    "collected": lambda _: sb.collect_dataset("frozenlake", episodes=2, training_episodes=2),
}


@pytest.mark.parametrize("way", WAYS_ON)
def test_no_array_of_a_dataset_can_be_written(way, store):
    data = WAYS_ON[way](build())
    assert [name for name, array in arrays(data).items() if array.flags.writeable] == []


def buffer_arrays(data):
    buffer = data.to_tianshou(features=False)
    steps = "obs", "act", "rew", "obs_next", "terminated", "truncated"
    tables = "features", "state_labels", "action_labels"
    return [buffer.info.propensities, *(getattr(buffer, name) for name in steps + tables)]


@pytest.mark.parametrize(
    "export",
    [
        lambda data: data.to_d4rl().values(),
        lambda data: data.to_d4rl(features=False).values(),
        lambda data: [column.to_numpy() for _, column in data.to_pandas().items()],
        pytest.param(buffer_arrays, marks=needs_tianshou),
    ],
)
def test_an_export_shares_no_memory_with_its_dataset(export):
    data = build()
    for exported in export(data):
        assert not any(np.shares_memory(exported, own) for own in arrays(data).values())


def test_an_episode_cannot_be_written_through():
    data = build()
    for episode in data.episodes():
        for array in episode:
            if array.flags.writeable:
                array[...] = 0
    assert contents(data) == contents(build())
