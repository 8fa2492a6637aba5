"""The part of a trial that calls a method. It never holds an environment or a true value."""

import importlib
import pickle
import random
import sys
import tempfile
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.episode import Episode
from simudice_bench.errors import BenchError
from simudice_bench.harness import inputs, loading
from simudice_bench.harness.inputs import FileUse, Watch
from simudice_bench.harness.methods import Method
from simudice_bench.harness.specs import Spec
from simudice_bench.harness.state import state_of
from simudice_bench.harness.track import Question, Track
from simudice_bench.seeding import named_seed

MAX_ERROR_LENGTH = 300
FRAMEWORKS = ("jax", "tianshou", "torch")


class NeedsNewProcess(Exception):
    """The method's modules hold state, and cannot be imported a second time."""


@dataclass
class Loaded:
    identity: dict[str, Any]  # its parameters, its texts and its deep learning libraries' versions
    inputs: dict[str, str]


@dataclass
class Notes:
    """What a trial did besides answering."""

    traceback: str = ""  # of its first failure
    inputs: dict[str, str] = field(default_factory=dict)
    written: set[str] = field(default_factory=set)
    left_state: str = ""  # a global that it changed


@dataclass
class Answers:
    answers: list[Any]  # one for each case
    errors: list[str]
    notes: Notes


class Caller:
    """Holds methods of one group, and one draw's data. Without a watch, it guards nothing."""

    def __init__(self, watch: Watch | None) -> None:
        self._watch = watch
        self._methods: dict[str, Method] = {}
        self._imported: dict[str, tuple[Any, Any]] = {}  # each spec's module and target
        self._read_on_import: dict[str, str] = {}
        self._state: dict[str, bytes] | None = {}  # None once a trial has changed it

    def load(self, track: Track, method: Method, warm_up: bool) -> Loaded:
        self._track, self._methods[method.token] = track, method
        self._watch = None if method.is_ours else self._watch
        # Python would trust the bytecode of a file that was edited within the same second.
        sys.dont_write_bytecode |= self._watch is not None
        try:
            if method.spec and method.files:
                self._methods[method.token] = method = replace(method, spec=self._unpack(method))
            self._restore(method)
            target, parameters = self._target(method), method.spec.parameters if method.spec else {}
            call = loading.instantiate(target, parameters, track)[1]
            self._seed(method, 0)  # compiled now, outside any time limit
            if method.spec and method.is_ours and not method.spec.needs_extra:
                self._warm_up(call, warm_up, bool(parameters))
            identity = loading.describe_text(target) | track.describe(target)
            if parameters:  # what it says is of its defaults
                identity["tuning"] = None
            identity["parameters"] = loading.describe_parameters(target, parameters, track)
        except BenchError as error:
            raise BenchError(f"{method.name}: {error}") from None
        except NeedsNewProcess:
            raise
        except (Exception, SystemExit) as error:
            frames = _method_frames(error)
            place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
            raise BenchError(f"{method.name} does not load: {one_line(error)}{place}") from None
        # Known only in a process that is the method's own.
        alone = method.spec and (method.spec.needs_extra or not method.is_ours)
        identity["versions"] = {n: version(n) for n in FRAMEWORKS if alone and n in sys.modules}
        if method.is_ours:
            return Loaded(identity, inputs.built_in_inputs(self._import(method)[0]))
        self._settle()
        return Loaded(identity, self._inputs(method))

    def use(self, data: Dataset, given: Any) -> None:
        self._data, self._given = data, given
        self._sample: tuple[int, int, Dataset] | None = None

    def answer(self, token: str, episodes: int, seed: int, salt: int = 0) -> Answers:
        """One trial. `salt` changes only the global generators, which a method should not use."""
        method, track, reply = self._methods[token], self._track, Answers([], [], Notes())
        if not (method.is_ours and self._sample and self._sample[:2] == (episodes, seed)):
            self._sample = episodes, seed, track.sample(self._data, episodes, seed)
        names = self._data.checksum, episodes, seed
        for case in range(len(track.columns.cases)):
            self._restore(method)
            # For methods that use them all the same: no trial then depends on the one before.
            self._seed(method, named_seed("globals", *names, salt) % 2**32)
            answer, message = None, ""
            try:
                # A method may alter a list among its parameters.
                parameters = pickle.loads(
                    pickle.dumps(method.spec.parameters if method.spec else {})
                )
                call = loading.instantiate(self._target(method), parameters, track, check=False)[1]
                answer = track.call(call, Question(self._sample[2], self._given, case, names))
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                message = one_line(error)
                reply.notes.traceback = reply.notes.traceback or _traceback(error)
            reply.answers.append(answer)
            reply.errors.append(message)
            self._inspect(method, reply.notes)
        return reply

    def inputs_hold(self, recorded: dict[str, str]) -> bool:
        """Whether each of these modules and files still has the same contents."""
        assert self._watch
        return all(self._watch.checksum_now(name) == old for name, old in recorded.items())

    def bundle(self, token: str) -> dict[str, bytes]:
        """The files that a machine without the method needs; none if it is an installed one."""
        module = self._import(self._methods[token])[0]
        file = inputs.module_file(module)
        if file is None or not inputs.is_local(module.__name__, file):
            return {}
        local = [
            path
            for imported, each in sys.modules.copy().items()
            if (path := inputs.module_file(each)) and inputs.is_local(imported, path)
        ]
        root = inputs.import_root(module.__name__, file)
        # The method's own file comes first.
        return {file.relative_to(root).as_posix(): b""} | inputs.bundle(root, local)

    def _target(self, method: Method) -> Any:
        if method.spec:
            return self._import(method)[1]
        return pickle.loads(method.pickled or b"") if method.target is None else method.target

    def _import(self, method: Method) -> tuple[Any, Any]:
        assert method.spec
        key = f"{method.spec.location}:{method.spec.attribute}"
        if key not in self._imported:
            self._imported[key] = loading.import_target(method.spec)
            if self._watch:
                self._watch.centre_on(self._imported[key][0])
        return self._imported[key]

    def _inspect(self, method: Method, notes: Notes) -> None:
        """After a call: what it used, and whether it left anything for the next."""
        if self._watch is None or self._state is None:
            return
        imported, use = self._watch.note_modules(), self._watch.file_use()
        notes.inputs = self._inputs(method) | use.read | notes.inputs
        notes.written |= use.written
        # A module first imported during the call may have been changed by it already.
        state = {} if imported else state_of(self._watch.modules)
        if imported or state != self._state:
            changed = [name for name in state if state[name] != self._state.get(name)]
            notes.left_state, self._state = min(changed, default=""), None

    def _restore(self, method: Method) -> None:
        """Import the method's modules anew, if a trial has changed them."""
        if self._watch is None or self._state is not None:
            return
        names = self._watch.forget_modules()
        self._imported.clear()
        try:
            self._target(method)
            for name in names:
                importlib.import_module(name)
        except (Exception, SystemExit) as error:
            raise NeedsNewProcess from error
        self._settle()

    def _settle(self) -> None:
        """Take the modules as they are now for the state that every trial starts from."""
        if self._watch:
            self._watch.note_modules()
            use: FileUse = self._watch.file_use()
            self._read_on_import |= {n: use.read[n] for n in use.read.keys() - use.written}
            self._state = state_of(self._watch.modules)

    def _inputs(self, method: Method) -> dict[str, str]:
        return self._watch.modules | self._read_on_import if self._watch and method.spec else {}

    def _warm_up(self, call: Callable[..., Any], compile_now: bool, has_settings: bool) -> None:
        """A time limit must not count compilation, and a bad setting should stop a run at once."""
        if compile_now or has_settings:
            tiny = Dataset.from_episodes([Episode([0, 1], [0], [1.0], [True], [False])], 2, 2)
            with suppress(*([] if has_settings else [Exception])):  # a real trial will report it
                self._track.warm_up(call, tiny)

    def _seed(self, method: Method, seed: int) -> None:
        if method.is_ours and method.spec and not method.spec.needs_extra:
            return  # they draw only from the generator that they are given
        random.seed(seed)
        np.random.seed(seed)
        if "numba" in sys.modules and not method.is_ours:
            from simudice_bench.harness.numba_seed import seed_numba

            seed_numba(seed)

    def _unpack(self, method: Method) -> Spec:
        assert method.spec
        if not hasattr(self, "_unpacked"):
            self._unpacked = tempfile.TemporaryDirectory(prefix="simudice-bench-")
            sys.path.insert(0, self._unpacked.name)
        root = Path(self._unpacked.name)
        for relative, content in method.files.items():
            (root / relative).parent.mkdir(parents=True, exist_ok=True)
            (root / relative).write_bytes(content)
        if method.spec.file is None:
            return method.spec
        return replace(method.spec, location=str(root / next(iter(method.files))))


def one_line(error: BaseException) -> str:
    kind = "" if isinstance(error, BenchError) else f"{type(error).__name__}: "
    text = " ".join(f"{kind}{error}".split()).removesuffix(":") or type(error).__name__
    return "".join(filter(str.isprintable, text))[:MAX_ERROR_LENGTH].strip()


def _method_frames(error: BaseException) -> list[traceback.FrameSummary]:
    """From the first that is not the harness's."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename[:7] != "<frozen"]
    while frames and frames[0].filename.startswith(str(Path(__file__).parents[1])):
        del frames[0]
    return frames


def _traceback(error: BaseException) -> str:
    """Empty where the method returned, and the message says what is wrong with its answer."""
    if not (frames := _method_frames(error)):
        return ""
    report = traceback.TracebackException.from_exception(error)
    report.stack = traceback.StackSummary.from_list(frames)
    return "".join(report.format()).rstrip()
