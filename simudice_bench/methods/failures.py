"""What a method raises is put into words, without the frames that are ours."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from simudice_bench.errors import BenchError

MAX_ERROR_LENGTH = 300


@contextmanager
def loading_errors(name: str) -> Iterator[None]:
    try:
        yield
    except BenchError as error:
        raise BenchError(f"{name}: {error}") from None
    except (Exception, SystemExit) as error:
        frames = own_traceback(error).stack
        place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
        raise BenchError(f"{name} does not load: {one_line(error)}{place}") from None


def one_line(error: BaseException) -> str:
    kind = "" if isinstance(error, BenchError) else f"{type(error).__name__}: "
    text = " ".join(f"{kind}{error}".split()).removesuffix(":") or type(error).__name__
    return "".join(filter(str.isprintable, text))[:MAX_ERROR_LENGTH].strip()


def own_traceback(error: BaseException) -> traceback.TracebackException:
    """Leave out the frames before the method's own."""
    report, ours = traceback.TracebackException.from_exception(error), Path(__file__).parents[1]
    while report.stack and report.stack[0].filename.startswith((str(ours), "<frozen")):
        del report.stack[0]
    return report
