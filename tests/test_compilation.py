import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np

import simudice_bench as sb

SCORE = """
import numpy as np, simudice_bench as sb
print(sb.__file__, round(sb.evaluate(np.zeros(48, int), "cliffwalking").expected_return))
"""


def run(code, folder, **variables):
    """In `folder`, where Python looks first for what the code imports."""
    command, env = [sys.executable, "-c", code], os.environ | variables
    return subprocess.check_output(command, cwd=folder, env=env, text=True)


def test_a_compiled_function_is_numbas_own():
    @sb.compiled
    def reciprocal(x):
        return 1 / x

    assert type(reciprocal) is type(numba.njit(lambda: 0))
    assert (reciprocal(4.0), reciprocal(0.0)) == (0.25, np.inf)


def test_a_second_process_loads_our_kernels_and_compiles_none(tmp_path):
    variables = {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_DEBUG_CACHE": "1"}
    first, second = (run(SCORE, tmp_path, **variables) for _ in range(2))
    assert ("data saved" in first, "data loaded" in first) == (True, False)
    assert ("data saved" in second, "data loaded" in second) == (False, True)
    assert second.endswith(" -100\n")


def test_a_users_kernel_sees_a_change_in_another_file(tmp_path):
    kernel = "import simudice_bench as sb\nfrom size import SIZE\n"
    (tmp_path / "mine.py").write_text(kernel + "@sb.compiled\ndef size():\n    return SIZE\n")
    for size in "1", "200":
        (tmp_path / "size.py").write_text(f"SIZE = {size}\n")
        assert run("import mine; print(mine.size())", tmp_path).strip() == size


def test_kernels_work_where_no_cache_folder_can_be_written(tmp_path):
    # A file stands where each folder would go, since permissions do not stop an administrator.
    package = tmp_path / "simudice_bench"
    shutil.copytree(Path(sb.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    (blocked := package / "mdp" / "__pycache__").touch()
    folders = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"], str(blocked / "cache"))
    printed = run(SCORE, tmp_path, **folders, NUMBA_DEBUG_CACHE="1")
    assert printed == f"{package / '__init__.py'} -100\n"
