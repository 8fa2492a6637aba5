"""The guards against leaks must not fail, or slow, an agent that has none."""

import random
import sys
import threading
import types

import numpy as np
import pytest
import scipy.stats

import simudice_bench as sb
from simudice_bench.harness.state import state_of
from support import SMALL

pytestmark = pytest.mark.usefixtures("no_pages")
HABITS = """
import logging, os, tempfile
from random import random
import numpy as np
from numpy.random import dirichlet

logging.basicConfig(filename="agent.log")
log, SCRATCH = logging.getLogger(__name__), f"scratch{os.getpid()}.npy"
with open("imports", "a") as imports: imports.write("x")

def act(data, rng):
    log.warning("fitting")
    with open("progress.txt", "a+") as progress: progress.write("x")
    with tempfile.NamedTemporaryFile(dir=".", delete=False) as file: file.write(b"x")
    np.save(SCRATCH, dirichlet([1 + random()] * 4, 16))
    return np.load(SCRATCH)
"""


def test_logs_scratch_files_and_global_generators_are_no_state(here, caplog):
    (here / "agent.py").write_text(HABITS)
    results = sb.benchmark("agent.py:act", **SMALL, jobs=2)
    assert (results.failures, caplog.text) == ({}, "")
    assert (here / "imports").stat().st_size == 3  # once in each worker
    assert list(results.methods[0].inputs) == ["agent"]


def test_an_unseeded_agent_may_log_and_use_temporary_files(here):
    (here / "agent.py").write_text(HABITS.replace("random()", "int.from_bytes(os.urandom(2))"))
    assert sb.benchmark("agent.py:act", **SMALL, jobs=1).failures == {}


def test_a_download_that_the_first_trial_keeps(here):
    (here / "agent.py").write_text(
        "import os, numpy as np\n"
        "def act(data, rng):\n"
        " if not os.path.exists('w.npy'): np.save('w.npy', [[0, 0.5, 0.5, 0]] * 16)\n"
        " return np.load('w.npy')"
    )
    assert sb.benchmark("agent.py:act", **SMALL, jobs=1).failures == {}
    assert sorted(file.name for file in here.iterdir()) == ["agent.py", "w.npy"]


def test_a_generator_captured_in_memory_is_seeded_for_each_trial():
    draw = np.random.dirichlet
    found = [
        sb.benchmark(lambda data, rng: draw([1] * 4, 16), **SMALL, jobs=jobs).trials
        for jobs in (1, 2)
    ]
    assert found[0].equals(found[1])
    assert found[0].expected_return.nunique() == 6


def test_pytorchs_generator_is_seeded_for_each_trial_and_then_put_back():
    torch = pytest.importorskip("torch")
    before, seen, lock = torch.get_rng_state(), [], threading.Lock()  # keeps it in this process

    def act(data, rng):
        seen.append(torch.rand(1).item() if lock else 0)
        return [[0, seen[-1], 1 - seen[-1], 0]] * 16

    assert sb.benchmark(act, **SMALL, jobs=1).failures == {}
    assert (len(seen), len(set(seen))) == (8, 6)
    assert torch.equal(before, torch.get_rng_state())


@pytest.fixture
def module(monkeypatch):
    monkeypatch.setitem(sys.modules, "mine", mine := types.ModuleType("mine"))
    return mine


def changed(change):
    before = state_of(["mine"])
    change()
    return [name for name, digest in state_of(["mine"]).items() if digest != before[name]]


def test_large_and_private_globals(module):
    table = np.eye(4)[np.zeros(20_000, int)]
    view = table.copy()[:]
    view.flags.writeable = False
    vars(module).update(table=table, view=view, __seen=[], norm=scipy.stats.norm)
    assert changed(lambda: (random.random(), scipy.stats.norm.rvs())) == []
    assert changed(lambda: table.put([400, 401], [0, 1])) == ["mine.table"]
    assert changed(lambda: view.base.put(7, 2)) == ["mine.view"]
    assert changed(lambda: vars(module)["__seen"].append(1)) == ["mine.__seen"]


def test_a_network_is_state_only_once_it_is_trained(module):
    torch = pytest.importorskip("torch")
    module.net = net = torch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.ReLU())
    assert changed(lambda: net(torch.ones(3))) == []
    assert changed(lambda: net[0].bias.data.add_(1)) == ["mine.net"]
