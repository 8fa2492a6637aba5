"""One call of a method, in whichever process runs it. It never holds a task or a true value."""

import random
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.episode import Episode
from simudice_bench.errors import BenchError
from simudice_bench.harness.track import Question, Track
from simudice_bench.methods.loading import instantiate

MAX_ERROR_LENGTH = 300


class Answer(NamedTuple):
    value: Any = None
    error: str = ""  # one line, if the call failed
    traceback: str = ""

    @property
    def cause(self) -> str:
        return self.traceback.rstrip() or self.error


def call(track: Track, target: Any, parameters: dict[str, Any], question: Question) -> Answer:
    try:
        return Answer(track.call(instantiate(target, parameters, track.interface)[1], question))
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        report = _traceback(error)
        return Answer(None, _one_line(error), "".join(report.format()) if report.stack else "")


def warm_up(target: Any, parameters: dict[str, Any], track: Track) -> None:
    """Call one of our own methods on one step, which compiles it and checks its parameters."""
    tiny = Dataset.from_episodes([Episode([0, 1], [0], [1.0], [True], [False])], 2, 2)
    track.warm_up(instantiate(target, parameters, track.interface)[1], tiny)


@contextmanager
def loading_errors(name: str) -> Iterator[None]:
    try:
        yield
    except BenchError as error:
        raise BenchError(f"{name}: {error}") from None
    except (Exception, SystemExit) as error:
        frames = _traceback(error).stack
        place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
        raise BenchError(f"{name} does not load: {_one_line(error)}{place}") from None


def seed_global_generators(seed: int) -> None:
    """Seed Python's and NumPy's, and numba's and PyTorch's if they are imported."""
    random.seed(seed)
    np.random.seed(seed)
    if hasattr(sys.modules.get("torch"), "manual_seed"):
        sys.modules["torch"].manual_seed(seed)
    if "numba" in sys.modules:
        from simudice_bench.harness.numba_seed import seed_numba

        seed_numba(seed)


def _one_line(error: BaseException) -> str:
    kind = "" if isinstance(error, BenchError) else f"{type(error).__name__}: "
    text = " ".join(f"{kind}{error}".split()).removesuffix(":") or type(error).__name__
    return "".join(filter(str.isprintable, text))[:MAX_ERROR_LENGTH].strip()


def _traceback(error: BaseException) -> traceback.TracebackException:
    """Leave out the frames before the method's own."""
    report, ours = traceback.TracebackException.from_exception(error), Path(__file__).parents[1]
    while report.stack and report.stack[0].filename.startswith((str(ours), "<frozen")):
        del report.stack[0]
    return report
