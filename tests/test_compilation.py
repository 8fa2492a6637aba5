import subprocess
import sys

import numba

from simudice_bench.compilation import NEWEST_TRIED

SCRIPT = """
import sys, numpy as np, simudice_bench as sb
print(round(sb.evaluate(np.zeros(48, int), "cliffwalking").expected_return))
print("numba.np.linalg" in sys.modules)

@sb.compiled
def length(vector):
    return np.linalg.norm(vector)

print(length(np.array([3.0, 4.0])))
"""


def test_cached_kernels_load_without_the_compiler_which_still_works_afterwards():
    for _ in range(2):  # the first may have to compile
        printed = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True)
    assert printed.split() == ["-100", str(numba.version_info.short > NEWEST_TRIED), "5.0"]
