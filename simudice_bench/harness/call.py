"""One call of a method, in whichever process runs it. It never holds a task or a true value."""

from typing import Any, NamedTuple

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.episode import Episode
from simudice_bench.harness.track import Question, Track
from simudice_bench.methods.failures import one_line, own_traceback
from simudice_bench.methods.loading import instantiate


class Answer(NamedTuple):
    value: Any = None
    error: str = ""  # one line, if the call failed
    cause: str = ""  # its traceback, if it has one, and otherwise that line


def call(track: Track, target: Any, parameters: dict[str, Any], question: Question) -> Answer:
    try:
        return Answer(track.call(instantiate(target, parameters, track.interface)[1], question))
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        report, line = own_traceback(error), one_line(error)
        return Answer(None, line, "".join(report.format()).rstrip() if report.stack else line)


def warm_up(target: Any, parameters: dict[str, Any], track: Track) -> None:
    """Call one of our own methods on one step, which compiles it and checks its parameters."""
    tiny = Dataset.from_episodes([Episode([0, 1], [0], [1.0], [True], [False])], 2, 2)
    track.warm_up(instantiate(target, parameters, track.interface)[1], tiny)
