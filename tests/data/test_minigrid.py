"""The MiniGrid suite, against the real package."""

import runpy
import subprocess
import sys

import minari
import numpy as np
import pytest
from scipy.stats import kstest

import simudice_bench as sb
from extras import needs_minigrid
from simudice_bench.data.minari.reader import read_minari
from simudice_bench.data.sources import open_source
from simudice_bench.envs.minigrid.behaviors import HABIT
from simudice_bench.envs.minigrid.tasks import CHECKSUMS, frozen_layouts, minigrid_task, reset_seeds
from simudice_bench.files import shipped

SMALL = "simudice/minigrid-lava1/poor-v0"
EMPTY, DOOR, KEY, GOAL = 1, 4, 5, 8  # MiniGrid's codes
BUILD = shipped("datasets") / "minigrid/build.py"


def make_real_env(name):
    return runpy.run_path(str(BUILD))["make_real_env"](name)


def careful_walker(views):
    """(B, 7) odds for (B, 7, 7, 3) views, by what is in the cell ahead."""
    odds = np.tile([0.3, 0.7, 0, 0, 0, 0, 0], (11, 1))
    odds[[EMPTY, GOAL]] = 0.15, 0.15, 0.7, 0, 0, 0, 0
    odds[KEY], odds[DOOR] = np.eye(7)[3], [0.2, 0, 0, 0, 0, 0.8, 0]
    return odds[views[:, 3, 5, 0]]


@needs_minigrid
@pytest.mark.parametrize("name", CHECKSUMS)
def test_episodes_replay_in_the_real_environment(name):
    data, env = sb.load_dataset(f"simudice/{name}/poor-v0").sample(25), make_real_env(name)
    for seed, episode in zip(data.origin.reset_seeds, data.episodes(), strict=True):
        first = env.reset(seed=int(seed))[0]
        views, rewards, terminated, truncated, _ = zip(*map(env.step, episode.actions), strict=True)
        assert np.array_equal([first, *views], data.features[episode.observations])
        np.testing.assert_allclose(rewards, episode.rewards, rtol=1e-12)
        assert (terminated, truncated) == (tuple(episode.terminated), tuple(episode.truncated))
    assert data.rewards.any()


@needs_minigrid
@pytest.mark.parametrize(
    ("name", "held_out"), [("minigrid-lava1", False), ("minigrid-unlock", True)]
)
def test_exact_returns_are_those_of_real_rollouts(name, held_out):
    task = minigrid_task(name) if held_out else minigrid_task(name).training
    env, rng, returns = make_real_env(name), np.random.default_rng(0), []
    odds = task.table.start[task.table.start > 0]
    for seed in rng.choice(reset_seeds(name, held_out=held_out), 200, p=odds):
        view, done = env.reset(seed=int(seed))[0], False
        while not done:
            action = careful_walker(view[None])[0].cumsum().searchsorted(rng.random())
            view, reward, *ends, _ = env.step(action)
            done = any(ends)
        returns.append(reward)
    exact = sb.evaluate(careful_walker(task.features), task).expected_return
    error = np.std(returns) / len(returns) ** 0.5
    assert abs(np.mean(returns) - exact) < 3 * error < exact / 2


@needs_minigrid
def test_the_script_rebuilds_a_shipped_table(tmp_path):
    subprocess.run([sys.executable, BUILD, "minigrid-lava1", "--out", tmp_path], check=True)
    with np.load(tmp_path / "lava1.npz") as rebuilt:
        np.testing.assert_equal(dict(rebuilt), frozen_layouts("minigrid-lava1")._asdict())


def test_the_suite_needs_neither_minigrid_nor_torch():
    code = (
        "import sys; sys.modules.update(minigrid=None, torch=None); import simudice_bench as sb; "
        f"data = sb.load_dataset('{SMALL}'); "
        "assert sb.evaluate([2] * data.n_states, data).score == 0"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("name", "layouts"),
    # Wall columns x door rows; colours x door rows; rivers x gaps.
    [("minigrid-doorkey", 4 * 5), ("minigrid-unlock", 6 * 4), ("minigrid-lava1", 6 * 7)],
)
def test_every_layout_is_there_and_a_quarter_is_held_out(name, layouts):
    frozen = frozen_layouts(name)
    layout_of = dict(zip(frozen.reset_seeds, frozen.layouts[frozen.starts], strict=True))
    training, held_out = (
        {layout_of[seed] for seed in reset_seeds(name, held_out=side)} for side in (False, True)
    )
    assert (len(training | held_out), len(held_out)) == (layouts, layouts // 4)
    assert not training & held_out
    logged = sb.load_dataset(f"simudice/{name}/good-v0").origin.reset_seeds
    assert {layout_of[seed] for seed in logged} == training


def test_the_optimum_of_one_river_is_a_shortest_path():
    # Twelve moves, and from one turn to three.
    assert 1 - 0.009 * 15 < minigrid_task("minigrid-lava1").optimum < 1 - 0.009 * 13


def test_numbers_do_not_tell_held_out_observations_from_others():
    data = sb.load_dataset("simudice/minigrid-unlock/good-v0")
    task = sb.make_task(data)
    assert len(np.unique(data.features, axis=0)) == data.n_states
    only_held_out = np.setdiff1d(task.observations, task.training.observations)
    assert kstest(only_held_out / data.n_states, "uniform").pvalue > 0.01
    assert data.anonymous().origin.task is None


def test_propensities_are_the_demonstrators():
    data = sb.load_dataset("simudice/minigrid-lava1/mixed-v0")
    habitual = np.logical_and.reduceat(
        data.propensities == HABIT[data.actions], data.episode_starts
    )
    assert habitual.mean() == pytest.approx(0.8, abs=0.04)
    assert (1 / data.propensities).mean() == pytest.approx(7, rel=0.05)


def test_the_behaviours_return_is_for_the_held_out_layouts():
    draw = open_source("simudice/minigrid-unlock/good-v0").draw(0)
    # Each of its steps is on a shortest path with a chance of 0.8 or more.
    lost = 1 - draw.task.optimum
    assert 1 - lost / 0.6 < draw.behavior_return < 1 - lost / 0.9


@pytest.mark.parametrize(
    ("dataset", "checksum"),
    [
        ("simudice/minigrid-doorkey/mixed-v0", "15c93638208c15eb"),
        ("simudice/minigrid-lava/poor-v0", "d0a0617b879b88e9"),
        ("simudice/minigrid-unlock/good-v0", "504648422a61675b"),
    ],
)
def test_an_id_and_a_seed_give_the_same_episodes_for_ever(dataset, checksum):
    assert sb.load_dataset(dataset, seed=1).checksum[:16] == checksum


def test_minari_gets_the_real_observations_and_we_get_the_dataset_back():
    data = sb.load_dataset(SMALL).sample(5)
    data.save("me/lava-v0")
    stored = minari.load_dataset("me/lava-v0")
    assert np.array_equal(stored[0].observations, data.features[next(data.episodes()).observations])
    task = sb.make_task(data)
    for eval_env, expected in ((False, task.training), (True, task)):
        env = stored.recover_environment(eval_env=eval_env)
        assert env.observation_space == stored.observation_space
        assert stored.observation_space.contains(env.reset(seed=0)[0])
        assert env.unwrapped.task.table.checksum == expected.table.checksum
    again, policy = read_minari("me/lava-v0"), careful_walker(data.features)
    assert again.checksum == data.checksum
    assert sb.evaluate(policy, again) == sb.evaluate(policy, data)


def test_the_standings_hold_the_scores_of_both_sets_of_layouts():
    def walker(data, rng):
        return careful_walker(data.features)

    results = sb.benchmark(walker, datasets=SMALL, episodes=5, seeds=1, jobs=1)
    row, task = results.standings(published=False).loc["walker"], minigrid_task("minigrid-lava1")
    scores = [sb.evaluate(walker(task, None), each).score for each in (task, task.training)]
    assert [row.score, row.training_score] == pytest.approx(scores)
    assert scores[0] != pytest.approx(scores[1])
