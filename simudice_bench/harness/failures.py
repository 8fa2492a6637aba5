"""A method's exception, as a message and as a traceback without the harness's frames."""

import traceback
from pathlib import Path

from simudice_bench.errors import BenchError

MAX_ERROR_LENGTH = 300


def one_line(error: BaseException) -> str:
    kind = "" if isinstance(error, BenchError) else f"{type(error).__name__}: "
    text = " ".join(f"{kind}{error}".split()).removesuffix(":") or type(error).__name__
    return "".join(filter(str.isprintable, text))[:MAX_ERROR_LENGTH].strip()


def with_place(error: BaseException) -> str:
    frames = _method_frames(error)
    place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    return one_line(error) + place


def method_traceback(error: BaseException) -> str:
    """Empty where the method returned, and the message says what is wrong with its answer."""
    if not (frames := _method_frames(error)):
        return ""
    report = traceback.TracebackException.from_exception(error)
    report.stack = traceback.StackSummary.from_list(frames)
    return "".join(report.format()).rstrip()


def _method_frames(error: BaseException) -> list[traceback.FrameSummary]:
    """From the first that is not the harness's."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename[:7] != "<frozen"]
    while frames and frames[0].filename.startswith(str(Path(__file__).parents[1])):
        del frames[0]
    return frames
