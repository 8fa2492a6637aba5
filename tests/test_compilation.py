import signal
import subprocess
import sys

import numba
import numpy as np
import pytest

import simudice_bench as sb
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


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs POSIX timers")
def test_ctrl_c_during_a_kernel_is_a_keyboard_interrupt():
    @sb.compiled
    def slow(steps):
        value = np.zeros(1)
        for _ in range(steps):
            value[0] = np.cos(value[0])
        return value, value.copy()

    assert slow(steps=1)[1].tolist() == [1]
    earlier = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)
            while True:
                slow(5_000_000)
    finally:
        signal.signal(signal.SIGVTALRM, earlier)


INTERRUPTED_LOAD = """
import signal, sys, numpy as np, simudice_bench as sb

def press_ctrl_c(frame, event, _):
    if frame.f_code.co_name == "_raw_object_cache_getbuffer" and is_loading(frame):
        sys.setprofile(None)
        signal.raise_signal(signal.SIGINT)

def is_loading(frame):
    return frame and (frame.f_code.co_name == "_load_overload" or is_loading(frame.f_back))

sys.setprofile(press_ctrl_c)
try:
    sb.evaluate(np.zeros(48, int), "cliffwalking")
except KeyboardInterrupt:
    print("stopped", round(sb.evaluate(np.zeros(48, int), "cliffwalking").expected_return))
"""


@pytest.mark.skipif(numba.version_info.short > NEWEST_TRIED, reason="it loads in its own way")
def test_ctrl_c_while_a_kernel_loads_is_neither_lost_nor_a_crash():
    sb.evaluate(np.zeros(48, int), "cliffwalking")  # fills the cache
    printed = subprocess.check_output([sys.executable, "-c", INTERRUPTED_LOAD], text=True)
    assert printed == "stopped -100\n"
