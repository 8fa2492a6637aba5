"""ICU-Sepsis against its published figures, and those of the package's own arrays."""

import numpy as np
import pytest

import simudice_bench as sb
from simudice_bench.data.sources import open_source
from simudice_bench.envs import sepsis
from simudice_bench.mdp.sampling import sample_episodes

UNIFORM = np.full((716, 25), 1 / 25)


def test_survival_is_as_published():
    task, _, clinicians, optimal = sepsis.load_sepsis()
    long = task.with_horizon(300)
    results = [sb.evaluate(policy, long) for policy in (clinicians, optimal)]
    assert [each.expected_return for each in results] == pytest.approx([0.78184, 0.87514], abs=2e-5)
    assert results[0].success_rate == pytest.approx(results[0].expected_return)
    assert sb.evaluate(UNIFORM, task).expected_return == pytest.approx(0.78007, abs=1e-4)
    assert (task.floor, task.optimum) == pytest.approx((0.79192, 0.87514), abs=2e-4)


def test_episodes_are_as_long_as_published():
    task, _, clinicians, optimal = sepsis.load_sepsis()
    for policy, length in ((UNIFORM, 9.45), (clinicians, 9.22), (optimal, 10.99)):
        steps = sample_episodes(task.table, policy, 100, 30_000, np.random.default_rng(0))
        assert steps.episode_lengths.mean() == pytest.approx(length, rel=0.025)


def test_the_first_dataset_is_the_clinicians():
    data = sb.load_dataset(sb.SUITES["sepsis"][0], seed=1)
    assert (data.n_episodes, data.n_states, data.n_actions) == (100_000, 716, 25)
    assert data.anonymous().features.shape == (716, 47)
    assert data.episode_returns.mean() == pytest.approx(0.78184, abs=0.005)


def test_the_other_behaviors_are_noisier_and_better():
    clinicians, noisy, better = (open_source(each).draw(1) for each in sb.SUITES["sepsis"])
    assert noisy.data.propensities.mean() < 0.7 * clinicians.data.propensities.mean()
    assert noisy.data.origin.behavior.min() == pytest.approx(0.3 / 25)
    assert better.behavior_return > better.task.floor > clinicians.behavior_return
    assert sb.evaluate(better.data.origin.behavior.argmax(axis=1), better.task).score < 85


def test_a_damaged_table_says_how_to_restore_it(tmp_path, monkeypatch):
    (tmp_path / "sepsis").mkdir()
    whole = (sepsis.shipped("datasets") / "sepsis/table.npz").read_bytes()
    monkeypatch.setattr(sepsis, "shipped", lambda _: tmp_path)
    for damaged in (whole[:1000], b"", whole[:5000] + bytes(200) + whole[5200:]):
        (tmp_path / "sepsis/table.npz").write_bytes(damaged)
        with pytest.raises(sb.BenchError, match="Reinstall"):
            sepsis.load_sepsis.__wrapped__()
