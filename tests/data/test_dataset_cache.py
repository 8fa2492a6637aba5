"""The flat copy that makes later loads fast must never be stale."""

import os
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import simudice_bench as sb
from minari_support import FOREIGN, edit_metadata, edit_step, hdf5_path, played, write_foreign
from simudice_bench.data.minari import cache
from simudice_bench.data.minari import reader as minari_reader
from support import RandomMDP

pytestmark = pytest.mark.usefixtures("store")


def contents(data):
    return data.checksum, data.horizon, vars(data.origin) | {"task": None}


def cache_file(store):
    (path,) = (store / FOREIGN).glob(".*.npz")
    return path


def test_the_second_load_skips_minari(monkeypatch):
    write_foreign()
    first = sb.load_dataset(FOREIGN)
    monkeypatch.delattr(minari_reader, "read_minari")
    np.testing.assert_equal(contents(sb.load_dataset(FOREIGN)), contents(first))


@pytest.mark.parametrize("env", ["frozenlake-slippery", RandomMDP(first=1)])
def test_the_copy_made_on_generating_equals_what_minari_holds(env):
    made = sb.generate_dataset("me/x-v0", env, episodes=5, horizon=7, training_episodes=20)
    np.testing.assert_equal(contents(sb.load_dataset("me/x-v0")), contents(made))
    np.testing.assert_equal(contents(minari_reader.read_minari("me/x-v0")), contents(made))


@pytest.mark.parametrize("as_on_windows", [False, True])
def test_an_edit_that_keeps_size_and_modification_time(store, monkeypatch, as_on_windows):
    if as_on_windows:
        monkeypatch.setattr(cache, "CTIME_TRACKS_WRITES", False)
    write_foreign()
    assert sb.load_dataset(FOREIGN).rewards[0] != 7
    before = hdf5_path(store).stat()
    edit_step(store, FOREIGN, 0, "rewards", 0, 7)
    os.utime(hdf5_path(store), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert hdf5_path(store).stat().st_size == before.st_size
    assert sb.load_dataset(FOREIGN).rewards[0] == 7


@pytest.mark.parametrize("data_format", ["hdf5", "arrow"])
def test_added_episodes_and_edited_metadata(store, data_format):
    theirs = write_foreign(data_format=data_format)
    assert sb.load_dataset(FOREIGN).n_episodes == 4
    theirs.update_dataset_from_buffer(played(gym.make("Taxi-v4", max_episode_steps=3), 2))
    assert sb.load_dataset(FOREIGN).n_episodes == 6
    edit_metadata(store, spec={"max_episode_steps": 13})
    assert sb.load_dataset(FOREIGN).horizon == 13


def test_a_change_during_the_reading_is_refused(store, monkeypatch):
    write_foreign()
    read = minari_reader.read_minari

    def read_then_change(dataset_id):
        data = read(dataset_id)
        edit_step(store, FOREIGN, 0, "rewards", 0, 7)
        return data

    with monkeypatch.context() as patch:
        patch.setattr(minari_reader, "read_minari", read_then_change)
        with pytest.raises(sb.BenchError, match="changed while"):
            sb.load_dataset(FOREIGN)
    assert sb.load_dataset(FOREIGN).rewards[0] == 7


@pytest.mark.parametrize("damage", ["empty", "cut", "flip"])
def test_a_damaged_cache_is_rebuilt(store, damage):
    write_foreign()
    first = sb.load_dataset(FOREIGN)
    content = bytearray(cache_file(store).read_bytes())
    if damage == "flip":
        content[content.index(first.rewards.tobytes()) + 7] ^= 1
    cache_file(store).write_bytes(content[: {"empty": 0, "cut": 900, "flip": None}[damage]])
    assert sb.load_dataset(FOREIGN).checksum == first.checksum


def test_a_read_only_store_still_loads(store, monkeypatch):
    write_foreign()

    def refuse(*_):  # permission bits would not stop a test run as root
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(Path, "write_bytes", refuse)
    assert len(sb.load_dataset(FOREIGN)) == 48
    assert [path.name for path in (store / FOREIGN).iterdir()] == ["data"]
