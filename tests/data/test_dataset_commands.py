"""`simudice-bench datasets`, on a user's own data."""

import sys
from pathlib import Path

import gymnasium as gym
import minari
import numpy as np
import pandas as pd
import pytest

import simudice_bench as sb
from minari_support import FOREIGN, edit_metadata, edit_step, write_foreign
from simudice_bench.cli import datasets

MINE = "me/lake-v0"


@pytest.fixture
def mine(store):
    return sb.generate_dataset(MINE, "frozenlake", episodes=8, training_episodes=0)


def test_generate_passes_on_every_option(command):
    options = {
        "epsilon": 0.3,
        "episodes": 7,
        "seed": 5,
        "horizon": 9,
        "training_episodes": 200,
        "planning_steps": 2,
        "stop_at_score": 30,
    }
    flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in options.items())
    lake = '--env-arg desc=["SFH","FFG"] --env-arg is_slippery=false'
    command(f"datasets generate {MINE} --env FrozenLake-v1 {lake} {flags}")
    env = gym.make("FrozenLake-v1", desc=["SFH", "FFG"], is_slippery=False)
    data = sb.load_dataset(MINE)
    assert data.origin.recipe == options
    assert data.checksum == sb.collect_dataset(env, **options).checksum


def test_generate_follows_a_policy_file_and_replaces_only_when_asked(command, mine):
    np.save("down.npy", np.full(16, 1))
    line = f"datasets generate {MINE} --env frozenlake --behavior down.npy --episodes 1"
    assert "--overwrite" in command(line, status=2).err
    assert sb.load_dataset(MINE).checksum == mine.checksum
    command(line, "--overwrite")
    assert sb.load_dataset(MINE).next_states.tolist() == [4, 8, 12]


def test_a_class_registered_by_a_module_in_this_folder(command):
    Path("own_envs.py").write_text(
        "import gymnasium\ngymnasium.register('Own-v0', 'support:RandomMDP', max_episode_steps=5)"
    )
    try:
        command(f"datasets generate {MINE} --env own_envs:Own-v0 --env-arg n_states=4 --episodes 3")
        assert "Own-v0(n_states=4)" in command(f"datasets show {MINE}").out
    finally:
        sys.modules.pop("own_envs", None)
        gym.registry.pop("Own-v0", None)
    shown = command(f"datasets show {MINE}")
    assert "States 4" in shown.out
    assert "Optimum" not in shown.out
    assert "not in Gymnasium's registry" in shown.err


def test_without_an_id_generate_takes_the_paper_suite(command):
    assert command("datasets generate").out.count("rebuilt from its recipe, written") == 9
    assert sorted(minari.list_local_datasets()) == sorted(sb.SUITES["paper"])


def test_list_survives_damaged_and_foreign_datasets(command, mine, store):
    write_foreign()
    (store / FOREIGN / "data" / "metadata.json").write_text("{")
    listing = command("datasets list").out
    assert "simudice/taxi/medium-v0 suboptimal 1,000 46,098" in listing
    assert f"{MINE} 8 {len(mine)}" in listing
    assert f"{FOREIGN} ? ?" in listing
    assert command("datasets list --suite paper").out.count("-v0") == 9


def test_show_gives_the_cards_figures(command):
    down = np.full(16, 1)
    data = sb.generate_dataset(MINE, "frozenlake", behavior=down, episodes=2)
    shown = command(f"datasets show {MINE}").out
    for row in ("Steps 6", "pairs with data 3", "of all pairs 0.04688", "Optimum 1", data.checksum):
        assert row in shown


def test_verify_finds_an_edit_in_a_generated_dataset(command, mine, store, monkeypatch):
    monkeypatch.setattr(datasets, "STANDARD_IDS", ())
    write_foreign()
    assert command("datasets verify").out == f"ok {MINE} matches its checksum"
    assert "stores no checksum" in command(f"datasets verify {FOREIGN}").out
    edit_step(store, MINE, 0, "rewards", 0, 0.5)
    edit_metadata(store, total_episodes=9)
    assert command(f"datasets verify {MINE} {FOREIGN}", status=1).out.count("FAILED") == 2
    assert sb.load_dataset(MINE).origin.behavior is None


def test_export_writes_the_harnesss_sample(command, mine):
    command(f"datasets export {MINE} out.npz --one-hot --episodes 3 --seed 2")
    with np.load("out.npz") as arrays:
        assert arrays["observations"].argmax(axis=1).tolist() == mine.sample(3, 2).states.tolist()
    command(f"datasets export {MINE} out.csv")
    assert pd.read_csv("out.csv")["action"].tolist() == mine.actions.tolist()
    assert "already exists" in command(f"datasets export {MINE} out.csv", status=2).err
    command(f"datasets export {MINE} out.csv --episodes 1 --overwrite")
    assert pd.read_csv("out.csv")["episode"].max() == 0


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("generate me/new-v0", "add --env"),
        ("generate simudice/taxi/eps40", "Did you mean 'simudice/taxi/eps40-v0'"),
        ("generate --env taxi", "a single new id"),
        ("generate simudice/taxi/eps40-v0 --episodes 5", "recipes are fixed"),
        ("generate simudice/taxi/eps40-v0 --env taxi --overwrite", "never changes"),
        ("generate --suite paper --env taxi", "without --suite"),
        ("generate me/new-v0 --env taxi --episodes 0", "episodes must be"),
        ("generate me/new-v0 --env taxi --env-arg is_rainy", "KEY=VALUE"),
        ("generate me/new-v0 --env taxi --env-arg is_rainy=no", "true or false, not 'no'"),
        ("generate me/new-v0 --env taxi --env-arg colour=red", "colour"),
        ("generate me/new-v0 --env nowhere:Else-v0", "nowhere"),
        ("generate me/new-v0 --env taxi --behavior none.npy", "no file none.npy"),
        ("generate --suite papers", "Did you mean 'paper'"),
        ("verify me/lak-v0", f"Did you mean '{MINE}'"),
        (f"verify {MINE} --suite paper", "not both"),
        (f"show {MINE} --env taxi", "has 16 states"),
        (f"export {MINE} out.txt", ".npz, .csv"),
        (f"export {MINE} out.csv --one-hot", "Drop --one-hot"),
        (f"export {MINE} out.csv --seed 1", "Add --episodes"),
        (f"export {MINE} out.csv --episodes 9", "Cannot draw 9"),
    ],
)
def test_bad_input(command, mine, line, cause):
    assert cause in command(f"datasets {line}", status=2).err
