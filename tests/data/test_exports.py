"""Faults that other suites have shipped, through every export."""

import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import simudice_bench as sb
from extras import needs_tianshou
from support import episode

STEP_FIELDS = "states", "actions", "rewards", "next_states", "terminal", "timeout"


def view(columns, n_states, n_actions):
    steps = dict(zip(STEP_FIELDS, map(np.asarray, columns), strict=True))
    for name in ("states", "next_states"):
        if steps[name].ndim == 2:
            assert steps[name].dtype == np.float32
            assert (steps[name].sum(axis=1) == 1).all()
            assert steps[name].shape[1] == n_states
            steps[name] = steps[name].argmax(axis=1)
    assert steps["terminal"].dtype == steps["timeout"].dtype == bool
    return SimpleNamespace(**steps, n_states=n_states, n_actions=n_actions)


def from_d4rl(arrays):
    keys = "observations", "actions", "rewards", "next_observations", "terminals", "timeouts"
    return view([arrays[key] for key in keys], arrays["n_states"], arrays["n_actions"])


def from_frame(frame):
    keys = "state", "action", "reward", "next_state", "terminated", "truncated"
    return view([frame[key] for key in keys], frame["n_states"][0], frame["n_actions"][0])


def from_buffer(buffer):
    keys = "obs", "act", "rew", "obs_next", "terminated", "truncated"
    return view([buffer[:][key] for key in keys], buffer.n_states, buffer.n_actions)


def from_npz(path):
    with np.load(path, allow_pickle=False) as arrays:
        return from_d4rl(arrays)


ROUTES = {
    "d4rl": lambda data, _: from_d4rl(data.to_d4rl()),
    "d4rl-one-hot": lambda data, _: from_d4rl(data.to_d4rl(one_hot=True)),
    "npz": lambda data, path: from_npz(data.to_npz(path)),
    "npz-one-hot": lambda data, path: from_npz(data.to_npz(path, one_hot=True)),
    "pandas": lambda data, _: from_frame(data.to_pandas()),
    "csv": lambda data, path: from_frame(pd.read_csv(data.to_csv(path))),
    "tianshou": lambda data, _: from_buffer(data.to_tianshou()),
    "tianshou-one-hot": lambda data, _: from_buffer(data.to_tianshou(one_hot=True)),
}


@pytest.fixture(
    params=[
        pytest.param(name, marks=needs_tianshou if "tianshou" in name else ()) for name in ROUTES
    ]
)
def export(request, tmp_path):
    return lambda data: ROUTES[request.param](data, tmp_path / "exported")


@pytest.fixture
def three_and_two():
    first = episode([0, 1, 2, 3], [0, 1, 0], [1, 2, 3], terminated=False)
    return sb.Dataset.from_episodes([first, episode([4, 5, 6], [1, 1], [4, 5])], 7, 2)


@pytest.fixture
def endings():
    """One-step episodes that end by timeout, by termination, and by both at once."""
    flags = (0, 1), (1, 0), (1, 1)
    episodes = [sb.Episode([0, 1], [0], [-1], [ended], [cut]) for ended, cut in flags]
    return sb.Dataset.from_episodes(episodes, 2, 1)


def test_no_transition_crosses_an_episodes_end(export, three_and_two):
    steps = export(three_and_two)
    assert steps.states.tolist() == [0, 1, 2, 4, 5]
    assert steps.next_states.tolist() == [1, 2, 3, 5, 6]
    assert steps.actions.tolist() == [0, 1, 0, 1, 1]
    assert steps.terminal.tolist() == [0, 0, 0, 0, 1]
    assert steps.timeout.tolist() == [0, 0, 1, 0, 0]


def test_a_one_step_episode(export):
    steps = export(sb.Dataset.from_episodes([episode([2, 0], [1], [0.1])], 3, 2))
    assert [getattr(steps, name).tolist() for name in STEP_FIELDS] == [
        [2],
        [1],
        [0.1],
        [0],
        [1],
        [0],
    ]


def test_targets_bootstrap_through_a_timeout_only(export, endings):
    steps = export(endings)
    next_values = np.array([0.0, 10.0])[steps.next_states]
    assert steps.rewards + 0.99 * ~steps.terminal * next_values == pytest.approx([8.9, -1, -1])


def test_an_action_that_never_occurs_still_counts(export):
    never_drops_off = np.tile([0.2] * 5 + [0], (500, 1))
    steps = export(sb.collect_dataset("taxi", behavior=never_drops_off, episodes=2))
    assert steps.actions.max() == 4
    assert (steps.n_states, steps.n_actions) == (500, 6)


def test_flat_and_episode_views_agree(export):
    data = sb.collect_dataset("frozenlake", epsilon=0.5, episodes=60, horizon=8, seed=1000)
    assert (data.terminated & data.truncated).any()
    steps = export(data)
    *rewards, rest = np.split(steps.rewards, np.flatnonzero(steps.terminal | steps.timeout) + 1)
    assert len(rest) == 0
    assert [len(each) for each in rewards] == [len(each.actions) for each in data.episodes()]
    assert [each.sum() for each in rewards] == [each.rewards.sum() for each in data.episodes()]
    assert [each.sum() for each in rewards] == data.episode_returns.tolist()


def test_d4rl_never_sets_both_flags(endings):
    assert endings.to_d4rl()["timeouts"].tolist() == [True, False, False]


def test_the_frame_numbers_episodes_and_steps(three_and_two):
    frame = three_and_two.to_pandas()
    assert frame["episode"].tolist() == [0, 0, 0, 1, 1]
    assert frame["step"].tolist() == [0, 1, 2, 0, 1]


@pytest.mark.parametrize("method", ["to_npz", "to_csv"])
def test_a_file_is_replaced_only_when_asked(method, three_and_two, tmp_path):
    write, path = getattr(three_and_two, method), tmp_path / "mine"
    path.write_bytes(b"precious")
    with pytest.raises(sb.BenchError, match="already exists"):
        write(path)
    assert path.read_bytes() == b"precious"
    assert write(path, overwrite=True).read_bytes() != b"precious"
    with pytest.raises(sb.BenchError, match="is a folder"):
        write(tmp_path, overwrite=True)


def test_oversized_one_hot_is_refused():
    data = sb.Dataset.from_episodes([episode([0] * 1001, [0] * 1000, [0] * 1000)], 10**6, 1)
    with pytest.raises(sb.BenchError, match=r"7\.45 GiB, past the limit"):
        data.to_d4rl(one_hot=True)


def test_the_buffer_names_the_missing_extra(three_and_two, monkeypatch):
    monkeypatch.setitem(sys.modules, "tianshou", None)
    with pytest.raises(sb.BenchError, match=r"simudice-bench\[tianshou\]"):
        three_and_two.to_tianshou()


@needs_tianshou
class TestTianshouBuffer:
    def targets(self, data, n_step):
        import torch
        from tianshou.algorithm import Algorithm

        buffer = data.to_tianshou()
        batch, indices = buffer.sample(0)
        return (
            Algorithm.compute_nstep_return(
                batch, buffer, indices, lambda _, rows: torch.full((len(rows),), 10.0), 0.99, n_step
            )
            .returns.ravel()
            .tolist()
        )

    def test_tianshous_own_targets(self, endings):
        assert self.targets(endings, 1) == pytest.approx([8.9, -1, -1])

    def test_two_step_targets_stay_inside_their_episode(self, three_and_two):
        tail = 0.99**2 * 10
        expected = [1 + 0.99 * 2 + tail, 2 + 0.99 * 3 + tail, 3 + 9.9, 4 + 0.99 * 5, 5]
        assert self.targets(three_and_two, 2) == pytest.approx(expected)

    def test_draws_follow_the_seed(self, three_and_two):
        draws = [three_and_two.to_tianshou(seed=s).sample_indices(30).tolist() for s in (1, 1, 2)]
        assert draws[0] == draws[1] != draws[2]
