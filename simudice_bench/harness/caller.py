"""The part of a trial that calls a method. It never holds an environment or a true value."""

import copy
import importlib
import pickle
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.episode import Episode
from simudice_bench.errors import BenchError
from simudice_bench.harness import failures, loading, shipping
from simudice_bench.harness.generators import seed_generators
from simudice_bench.harness.inputs import built_in_inputs
from simudice_bench.harness.methods import Method
from simudice_bench.harness.track import Question, Track
from simudice_bench.harness.watch import Notes, Watch
from simudice_bench.results.trials import installed_version
from simudice_bench.seeding import named_seed

FRAMEWORKS = ("jax", "tianshou", "torch")
A_TRIAL = "a trial"
SECONDS_A_REQUEST = 0.05  # so that a kill loses little, and a reply stays small


class NeedsNewProcess(Exception):
    """The method's modules hold state, and cannot be imported a second time."""


@dataclass
class Loaded:
    identity: dict[str, Any]  # its parameters, its texts and its deep learning libraries' versions
    inputs: dict[str, str]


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
        self._imported: dict[tuple[str, str], tuple[ModuleType, Any]] = {}  # module and target
        self._inputs: dict[str, dict[str, str]] = {}  # of each method, before any trial
        # What changed the modules since their import: A_TRIAL, or the token of a method whose
        # constructor did. Only that method may find them so.
        self._changed_by: str | None = None

    def load(self, track: Track, method: Method, warm_up: bool) -> Loaded:
        if method.spec and method.files:
            method = replace(method, spec=shipping.unpack(method.spec, method.files))
        self._track, self._methods[method.token] = track, method
        self._watch = None if method.is_ours else self._watch
        # Python would trust the bytecode of a file that was edited within the same second.
        sys.dont_write_bytecode |= self._watch is not None
        try:
            self._set_up(method)
            _seed(method)  # compiles numba's seeding now, outside any time limit
            if method.is_tabular_built_in and (warm_up or method.parameters):
                self._warm_up(method)
            if method.is_ours:
                return Loaded(self._identity(method), built_in_inputs(self._import(method)[0]))
            return Loaded(self._identity(method), self._inputs.get(method.token, {}))
        except NeedsNewProcess:
            raise
        except BenchError as error:
            raise BenchError(f"{method.name}: {error}") from None
        except (Exception, SystemExit) as error:
            raise BenchError(f"{method.name} does not load: {failures.with_place(error)}") from None

    def use(self, data: Dataset, given: Any) -> None:
        self._data, self._given = data, given
        self._sample: tuple[int, int, Dataset] | None = None

    def answer(self, token: str, episodes: int, seed: int, salt: int = 0) -> Answers:
        """One trial. `salt` changes only the global generators, which a method should not use."""
        method, track, reply = self._methods[token], self._track, Answers([], [], Notes())
        if not (method.is_ours and self._sample and self._sample[:2] == (episodes, seed)):
            self._sample = episodes, seed, track.sample(self._data, episodes, seed)
        names = self._data.checksum, episodes, seed
        for case in range(len(track.schema.cases)):
            answer, message = None, ""
            try:
                if self._changed_by not in (None, token):
                    self._set_up(method)
                _seed(method, *names, salt)
                question = Question(self._sample[2], self._given, case, names)
                answer = track.call(self._fresh(method), question)
            except (KeyboardInterrupt, NeedsNewProcess):
                raise
            except BaseException as error:
                message = failures.one_line(error)
                reply.notes.traceback = reply.notes.traceback or failures.method_traceback(error)
            reply.answers.append(answer)
            reply.errors.append(message)
            if self._watch and self._watch.inspect(reply.notes):
                self._changed_by = A_TRIAL
        reply.notes.inputs = self._inputs.get(token, {}) | reply.notes.inputs
        return reply

    def answer_some(self, trials: list[tuple[str, int, int]]) -> list[Answers]:
        """The first of these trials, and as many more as are quick."""
        replies, deadline = [], time.monotonic() + SECONDS_A_REQUEST
        for trial in trials:
            replies.append(self.answer(*trial))
            if time.monotonic() > deadline:
                break
        return replies

    def inputs_hold(self, recorded: dict[str, str]) -> bool:
        assert self._watch
        return self._watch.inputs_hold(recorded)

    def pack(self, token: str) -> dict[str, bytes]:
        return shipping.pack(self._import(self._methods[token])[0])

    def _set_up(self, method: Method) -> None:
        """Import and construct it once, which every trial starts from."""
        _seed(method)
        if self._watch is None:
            self._fresh(method, check=True)
            return
        if self._changed_by:
            self._import_anew(method, self._watch.forget_modules())
        self._target(method)
        self._watch.settle()
        self._fresh(method, check=True)
        self._changed_by = method.token if self._watch.inspect(notes := Notes()) else None
        read = notes.inputs.keys() - notes.written
        self._inputs[method.token] = {name: notes.inputs[name] for name in read}

    def _import_anew(self, method: Method, modules: list[str]) -> None:
        self._imported.clear()
        try:
            self._target(method)
            for name in modules:  # also those that it imports only when it is called
                importlib.import_module(name)
        except (Exception, SystemExit) as error:
            raise NeedsNewProcess from error

    def _fresh(self, method: Method, *, check: bool = False) -> Callable[..., Any]:
        parameters = copy.deepcopy(method.parameters)  # it may alter a list among them
        return loading.instantiate(self._target(method), parameters, self._track, check=check)[1]

    def _target(self, method: Method) -> Any:
        if method.spec:
            return self._import(method)[1]
        return pickle.loads(method.pickled or b"") if method.target is None else method.target

    def _import(self, method: Method) -> tuple[ModuleType, Any]:
        assert method.spec
        key = method.spec.location, method.spec.attribute
        if key not in self._imported:
            self._imported[key] = loading.import_target(method.spec)
            if self._watch:
                self._watch.centre_on(self._imported[key][0])
        return self._imported[key]

    def _warm_up(self, method: Method) -> None:
        """A time limit must not count compilation, and a bad setting should stop a run at once."""
        tiny = Dataset.from_episodes([Episode([0, 1], [0], [1.0], [True], [False])], 2, 2)
        with suppress(*([] if method.parameters else [Exception])):  # a real trial will report it
            self._track.warm_up(self._fresh(method), tiny)

    def _identity(self, method: Method) -> dict[str, Any]:
        target, track = self._target(method), self._track
        identity = loading.describe_text(target) | track.describe(target)
        if method.parameters:  # what it says is of its defaults
            identity["tuning"] = None
        alone = method.spec and not method.is_tabular_built_in  # so it imported them itself
        frameworks = [name for name in FRAMEWORKS if alone and name in sys.modules]
        return identity | {
            "parameters": loading.describe_parameters(target, method.parameters, track),
            "versions": {name: installed_version(name) for name in frameworks},
        }


def _seed(method: Method, *trial: str | int) -> None:
    if not method.is_tabular_built_in:  # those draw only from the generator that they are given
        seed = named_seed("globals", *trial) % 2**32 if trial else 0
        seed_generators(seed, libraries=not method.is_ours)
