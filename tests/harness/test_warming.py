"""What a first trial imports or compiles, later ones inherit, and no score shows it."""

import pytest

from extras import needs_tianshou
from harness_support import run_source, scores

pytestmark = pytest.mark.usefixtures("no_pages")


def test_a_late_import_is_not_repeated_and_every_trial_sees_it_alike(here):
    (here / "late.py").write_text(
        "import numpy as np\nopen('imports', 'a').write('x')\nSHARE = np.random.random()"
    )
    source = (
        "def act(data, rng):\n from late import SHARE\n"
        " return [[0, (x := SHARE * np.random.random()), 1 - x, 0]] * 16"
    )
    late = run_source(source).trials
    assert (here / "imports").stat().st_size == 2  # in the first trial, and then in its host
    assert late.equals(run_source("import late\n" + source).trials)


def test_a_late_import_is_not_mistaken_for_a_namesake(here, clean):
    (here / "elsewhere").mkdir()
    (here / "elsewhere/late.py").write_text("PRIOR = 1")
    (here / "late.py").write_text("PRIOR = 9")
    source = (
        "def act(data, rng):\n sys.path.insert(0, 'elsewhere')\n import late\n"
        " return clone(data, late.PRIOR * blank())"
    )
    assert scores(run_source(source)) == clean


def test_kernels_are_compiled_once_and_keep_nothing(here, clean):
    source = (
        "import numba, simudice_bench as sb\n"
        "blank = functools.cache(blank)\n"
        "class Tools:\n"
        " add = staticmethod(numba.njit(lambda a, b: a + b))\n"
        "def act(data, rng):\n"
        " open('warm', 'a').write(str(len(Tools.add.signatures)))\n"
        " blank()[:] = Tools.add(blank(), sb.empirical_model(data).counts)\n"
        " return blank() / blank().sum(axis=1, keepdims=True)"
    )
    assert scores(run_source(source)) == clean
    assert (here / "warm").read_text().lstrip("0") in ("1" * 5, "1" * 6)


KERNEL = """
import numba
SIZE = 5
size = numba.njit(lambda: SIZE)
def act(data, rng):
    global SIZE
    SIZE = data.n_episodes
    assert size() == data.n_episodes
    return [1] * 16
"""


def test_a_kernel_never_runs_with_another_trials_globals(here):
    assert len(scores(run_source(KERNEL, episodes=[6, 7], seeds=1))) == 2
    errors = run_source(KERNEL, episodes=[5, 7], seeds=1).trials.error
    assert (errors[0], "Pass it as an argument" in errors[1]) == ("", True)


@needs_tianshou
@pytest.mark.parametrize("opening", ["import torch\n", ""])
def test_pytorch_is_seeded_for_each_trial_wherever_it_is_imported(here, opening):
    source = opening + (
        "def act(data, rng):\n import torch\n"
        " assert 'first' not in vars(torch)\n torch.first = True\n"
        " return torch.softmax(torch.nn.Linear(16, 4)(torch.eye(16)), 1).detach().numpy()"
    )
    one, two = (run_source(source, jobs=jobs).trials for jobs in (1, 2))
    assert one.equals(two)
    assert one.expected_return.nunique() == 6
