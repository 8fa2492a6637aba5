import subprocess
import sys

import pytest

WARN = "import warnings; warnings.warn('old', FutureWarning)"
CALL = f"exec({WARN!r}, dict(__name__='simudice_bench.x'))"


def test_a_deprecated_call_of_ours_fails_here_and_in_a_command():
    with pytest.raises(FutureWarning):
        exec(CALL)
    assert subprocess.run([sys.executable, "-c", CALL], capture_output=True).returncode == 1
