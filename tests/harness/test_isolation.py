"""No trial may depend on another, and one name never stands for two agents."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import simudice_bench as sb
from support import LAKE, SMALL

pytestmark = pytest.mark.usefixtures("no_pages")
OTHER = {**SMALL, "datasets": ["simudice/frozenlake/eps40-v0"]}
CLONER = """
import functools, os, sys
import numpy as np

def clone(data, counts):
    np.add.at(counts, (data.states, data.actions), 1)
    return counts / counts.sum(axis=1, keepdims=True)

def blank():
    return np.ones((16, 4))
"""
UNDONE = {
    "global": "COUNTS = blank()\ndef act(data, rng): return clone(data, COUNTS)",
    "class": "class act:\n counts = {}\n"
    " def fit(self, data, rng): return clone(data, self.counts.setdefault(0, blank()))",
    "default": "def act(data, rng, counts=blank()): return clone(data, counts)",
    "closure": "act = (lambda counts: lambda data, rng: clone(data, counts))(blank())",
    "first only": "FIRST = []\ndef act(data, rng):\n"
    " if not FIRST: FIRST.append(clone(data, blank()))\n return FIRST[0]",
    "lazy module": "def act(data, rng):\n import memory\n return clone(data, memory.COUNTS)",
    "imported once": "assert not hasattr(sys, 'flag')\nsys.flag, COUNTS = 1, blank()\n"
    "def act(data, rng): return clone(data, COUNTS)",
}
CAUGHT = {
    "cache": "blank = functools.cache(blank)\ndef act(data, rng): return clone(data, blank())",
    "library": "def act(data, rng): return clone(data, vars(np).setdefault('mine', blank()))",
    "file": "def act(data, rng):\n"
    " counts = np.load('c.npy') if os.path.exists('c.npy') else blank()\n"
    " policy = clone(data, counts)\n np.save('c.npy', counts)\n return policy",
    "file once": "def act(data, rng):\n"
    " if not os.path.exists('c.npy'): np.save('c.npy', clone(data, blank()))\n"
    " return np.load('c.npy')",
}


def clone(data, counts):
    np.add.at(counts, (data.states, data.actions), 1)
    return counts / counts.sum(axis=1, keepdims=True)


@pytest.fixture(scope="module")
def clean():
    samples = [sb.load_dataset(LAKE).sample(size, seed) for size in (5, 20) for seed in range(3)]
    return [sb.evaluate(clone(each, np.ones((16, 4))), "frozenlake").score for each in samples]


@pytest.mark.parametrize("slip", UNDONE)
def test_state_in_the_agents_own_modules_gives_the_clean_score(here, clean, slip):
    (here / "agent.py").write_text(CLONER + UNDONE[slip])
    (here / "memory.py").write_text("import numpy\nCOUNTS = numpy.ones((16, 4))")
    assert sb.benchmark("agent.py:act", **SMALL, jobs=1).trials.score.tolist() == pytest.approx(
        clean
    )


@pytest.mark.parametrize("slip", CAUGHT)
def test_state_elsewhere_fails_the_agent_with_the_cause(here, slip):
    (here / "agent.py").write_text(CLONER + CAUGHT[slip])
    sb.benchmark("agent.py:act", **SMALL, jobs=1, out="out")
    trials = sb.load_results("out").trials
    assert (trials.score == 0).all()
    assert trials.error.str.contains("file:c.npy" if "file" in slip else "leaks between").all()
    assert not list(Path("out/.progress").glob("*.jsonl"))


def test_a_class_in_memory_gives_the_clean_score_in_every_run(clean):
    class Leaky:
        counts = np.ones((16, 4))

        def fit(self, data, rng):
            return clone(data, self.counts)

    for jobs in (1, 1, 2):
        assert sb.benchmark(Leaky, **SMALL, jobs=jobs).trials.score.tolist() == pytest.approx(clean)


def test_an_attribute_that_a_class_in_memory_gains_does_not_last(clean, caplog):
    class Lazy:
        def fit(self, data, rng):
            if not hasattr(Lazy, "counts"):
                Lazy.counts = np.ones((16, 4))
            return clone(data, Lazy.counts)

    for jobs in (2, 1):
        assert sb.benchmark(Lazy, **SMALL, jobs=jobs).trials.score.tolist() == pytest.approx(clean)
    assert "define it again" in caplog.text


def test_one_settings_constructor_does_not_configure_another(here):
    (here / "agent.py").write_text(
        "CONFIG = {'share': 0.5}\n"
        "class A:\n"
        " def __init__(self, **settings): CONFIG.update(settings)\n"
        " def fit(self, data, rng): return [[0, CONFIG['share'], 1 - CONFIG['share'], 0]] * 16"
    )
    trials = sb.benchmark(["agent.py:A", "agent.py:A[share=0.2]"], **SMALL, jobs=1).trials
    returns = [sb.evaluate([[0, x, 1 - x, 0]] * 16, "frozenlake") for x in (0.5, 0.2)]
    expected = np.repeat([each.expected_return for each in returns], 6)
    assert trials.expected_return.tolist() == pytest.approx(expected)


def test_a_leak_that_shows_only_on_few_episodes(here):
    (here / "agent.py").write_text(
        "import functools\n"
        "seen = functools.cache(lambda size: [])\n"
        "def act(data, rng):\n"
        " seen(data.n_episodes).append(1)\n"
        " share = 0.5 if data.n_episodes == 20 else 0.5 / len(seen(5))\n"
        " return [[0, share, 1 - share, 0]] * 16"
    )
    assert sb.benchmark("agent.py:act", **SMALL, jobs=1).failures == {"agent.py:act": 6}


def test_workers_may_not_share_a_checkpoint(here):
    (here / "agent.py").write_text(
        "import os, time\n"
        "def act(data, rng):\n"
        " open('best.txt', 'w').close()\n"
        " open('best.txt').close()\n"
        " open(f'{os.getpid()}.up', 'w').close()\n"
        " while len(os.listdir()) < 4: time.sleep(0.01)\n"  # until both workers have a trial
        " return [1] * 16"
    )
    trials = sb.benchmark("agent.py:act", **SMALL, jobs=2).trials
    assert trials.error.str.contains("write and read the file:best.txt").all()
    assert sb.benchmark("agent.py:act", **SMALL, jobs=1).failures == {}


def test_an_unseeded_agent_in_memory_is_never_mixed_with_its_earlier_trials(here):
    def act(data, rng):
        return np.random.default_rng().dirichlet([float(Path("w.txt").read_text())] * 4, 16)

    for text, grid in (("1", SMALL), ("9", OTHER)):
        Path("w.txt").write_text(text)
        sb.benchmark(act, **grid, jobs=1, out="out")
    assert [len(sb.load_results(each).trials) for each in ("out", "out/replaced/1")] == [6, 6]


def test_a_failed_run_does_not_erase_the_trials_that_succeeded(here):
    (here / "agent.py").write_text("def act(data, rng): return [[0, 0.5, 0.5, 0]] * 16")
    good = sb.benchmark("agent.py:act", **SMALL, jobs=1, out="out").trials
    (here / "agent.py").write_text("def act(data, rng): return typo")
    sb.benchmark("agent.py:act", **SMALL, jobs=1, out="out")
    assert sb.load_results("out/replaced/1").trials.equals(good)


def test_each_suite_is_compared_on_the_trials_that_cover_it(here):
    own = sb.load_dataset(LAKE).sample(30, 0)
    sb.benchmark({"mine": "bc"}, **SMALL, jobs=1, out="out")
    agents = {"mine": "bc", "q-learning": "q-learning"}
    sb.benchmark(agents, datasets=[own], env="frozenlake", episodes=7, seeds=2, jobs=1, out="out")
    verdicts = sb.load_results("out").compare_by_suite("mine", "q-learning")
    assert sorted(each.second.published for each in verdicts) == [False, True]


def test_an_estimators_global_does_not_reach_the_next_target(here):
    (here / "e.py").write_text("CALLS = []\ndef count(*_):\n CALLS.append(1)\n return len(CALLS)")
    assert set(sb.benchmark_ope("e.py:count", **SMALL, jobs=1).trials.value) == {1}


def test_unseeded_randomness_is_not_taken_for_a_leak(caplog):
    def unseeded(data, rng):
        return np.random.default_rng().dirichlet([1] * 4, 16)

    assert sb.benchmark(unseeded, **SMALL, jobs=1).failures == {}
    assert "do not repeat" in caplog.text


@pytest.mark.parametrize("resume", [False, True])
@pytest.mark.parametrize(
    "reading",
    [
        "SHARE = float(open('share.txt').read())",
        "SHARE = float(os.popen('cat share.txt').read())",  # which only a refit can tell
    ],
)
def test_changed_settings_never_share_a_name(here, reading, resume):
    act = "def act(data, rng): return [[0, SHARE, 1 - SHARE, 0]] * 16"
    (here / "agent.py").write_text(f"import os\n{reading}\n{act}")
    (here / "share.txt").write_text("0.5")
    old = sb.benchmark("agent.py:act", **SMALL, jobs=1, out="out").trials
    (here / "share.txt").write_text("0.2")
    grid = {**SMALL, "seeds": 4} if resume else OTHER
    sb.benchmark("agent.py:act", **grid, jobs=1, out="out", resume=resume)
    new = sb.evaluate([[0, 0.2, 0.8, 0]] * 16, "frozenlake").expected_return
    stored = sb.load_results("out").trials.expected_return.tolist()
    assert stored == pytest.approx([new] * (8 if resume else 6))
    assert resume or sb.load_results("out/replaced/1").trials.equals(old)


def test_a_file_that_matters_to_one_trial_is_watched_too(here):
    (here / "agent.py").write_text(
        "def act(data, rng):\n"
        " return [int(open('rare.txt').read()) if data.n_episodes == 7 else 1] * 16"
    )
    for action, grid in (("1", {**SMALL, "episodes": range(1, 30)}), ("2", OTHER)):
        (here / "rare.txt").write_text(action)
        sb.benchmark("agent.py:act", **grid, jobs=1, out="out")
    assert len(sb.load_results("out").trials) == 6


def test_a_folder_of_the_first_release_opens_whole_and_takes_more_trials(here):
    """The fixture stays as version 0.1.0 wrote it."""
    shutil.copytree(
        Path(__file__).parents[1] / "fixtures/both-tracks-format-1", here, dirs_exist_ok=True
    )
    table = here / "results/ope/dualdice.csv"
    table.write_text(table.read_text().replace(",", ";"), "utf-8-sig", newline="\r\n")
    before = sb.load_ope_results("results")
    assert (len(before.trials), before.failures) == (3 * 28, {"old_estimators.py:mean_reward": 4})
    assert {"dualdice", "dualdice (published)"} <= set(before.standings().index)

    more = {**OTHER, "seeds": 1, "jobs": 1, "out": "results"}
    sb.benchmark_ope([each.name for each in before.methods], **more)
    after = sb.load_ope_results("results").trials
    assert after.groupby("estimator").size().to_dict() == {
        "dualdice": 14,
        "dualdice (0.1.0)": 28,
        "old_estimators.py:mean_reward": 28 + 14,
        "weighted-importance-sampling": 28 + 14,
    }
    kept = after.query("estimator == 'dualdice (0.1.0)'").value.tolist()
    assert kept == before.trials.query("estimator == 'dualdice'").value.tolist()

    old = sb.load_results("results").trials
    sb.benchmark("old_agent.py:noisy", **more)
    assert sb.load_results("results").trials.head(4).equals(old)
    again = sb.benchmark("old_agent.py:noisy", datasets=old.dataset[0], episodes=[5, 20], seeds=2)
    assert again.trials.equals(old)


def test_an_edit_after_the_workers_started_is_not_taken_for_a_leak(here):
    (here / "agent.py").write_text(
        "def act(data, rng):\n"
        " open(__file__, 'w').write('def act(data, rng): return [0] * 16')\n"
        " return [[0, 0.5, 0.5, 0]] * 16"
    )
    assert (sb.benchmark("agent.py:act", **SMALL, jobs=1).trials.score > 0).all()


def test_a_worker_has_no_environment_and_waits_for_no_compiler(here):
    (here / "agent.py").write_text(
        "import sys\n"
        "def act(data, rng):\n"
        " assert not {'gymnasium', 'numba', 'pandas', 'scipy'} & set(sys.modules)\n"
        " assert data.origin.task is data.propensities is None\n"
        " return [0] * data.n_states"
    )
    grid = {**SMALL, "datasets": ["simudice/garnet/replay-v0"]}
    assert sb.benchmark("agent.py:act", **grid, jobs=1).failures == {}
