"""The part of a trial that runs an agent. It never holds an environment or a dataset's origin."""

import pickle
import random
import sys
import tempfile
import traceback
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.episode import Episode
from simudice_bench.errors import BenchError
from simudice_bench.harness import sources
from simudice_bench.harness.agents import describe_parameters, import_target, instantiate
from simudice_bench.harness.entrants import Entrant
from simudice_bench.harness.specs import Spec
from simudice_bench.mdp.policy import as_policy
from simudice_bench.seeding import named_seed, stream

MAX_ERROR_LENGTH = 300
FRAMEWORKS = ("jax", "tianshou", "torch")


@dataclass
class Loaded:
    parameters: dict[str, Any]
    sources: dict[str, str]
    versions: dict[str, str]  # of the deep learning libraries that it imported


@dataclass
class Fit:
    policy: np.ndarray | None = None
    error: str = ""  # one line, for the trial file
    details: str = ""  # the traceback
    sources: dict[str, str] = field(default_factory=dict)  # those first imported by this fit


class Fitter:
    """Holds one agent and one dataset at a time."""

    def load(self, entrant: Entrant) -> Loaded:
        self._entrant = entrant
        self._watch: sources.SourceWatch | None = None
        self._parameters = entrant.spec.parameters if entrant.spec else {}
        try:
            found = self._import(entrant.spec) if entrant.spec else {}
            target = self._fresh_target()
            instantiate(target, self._parameters)
            self._seed_numba(0)  # compiled now, outside any time limit
            parameters = describe_parameters(target, self._parameters)
            return Loaded(parameters, found, self._framework_versions())
        except BenchError as error:
            raise BenchError(f"{entrant.name}: {error}") from None
        except (Exception, SystemExit) as error:
            frames = _agent_frames(error)
            place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
            raise BenchError(f"{entrant.name} does not load: {one_line(error)}{place}") from None

    def use(self, data: Dataset) -> None:
        self._data = data

    def fit(self, episodes: int, seed: int, salt: int = 0) -> Fit:
        """One trial. `salt` changes only the global generators, which an agent should not use."""
        data = self._data
        sample = data.sample(episodes, seed)
        rng = stream("trial", data.checksum, episodes, seed)
        # For agents that use them all the same: no trial then depends on the one before.
        global_seed = named_seed("globals", data.checksum, episodes, seed, salt) % 2**32
        random.seed(global_seed)
        np.random.seed(global_seed)
        self._seed_numba(global_seed)
        fit = Fit()
        try:
            agent = instantiate(self._fresh_target(), self._fresh_parameters(), check=False)
            answer = agent.fit(sample, rng)
            fit.policy = as_policy(answer, data.n_states, data.n_actions, data.horizon)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            fit.error, fit.details = one_line(error), _traceback(error)
        fit.sources = self._watch.new_sources() if self._watch else {}
        return fit

    def warm_up(self) -> None:
        """Compile a built-in agent's kernels, which a time limit must not count against it."""
        tiny = Dataset.from_episodes([Episode([0, 1], [0], [1.0], [True], [False])], 2, 2)
        with suppress(Exception):  # a real trial will report it
            instantiate(self._target, self._parameters).fit(tiny, stream("warm-up"))

    def sources_hold(self, recorded: dict[str, str]) -> bool:
        """Whether every module in `recorded` would still be imported with the same contents."""
        if self._entrant.is_built_in:
            return recorded == sources.built_in_sources(self._module)
        return all(sources.current_checksum(name) == old for name, old in recorded.items())

    def bundle(self) -> dict[str, bytes]:
        """The files that a machine without the agent needs; none if it is an installed one."""
        name, file = self._module.__name__, sources.module_file(self._module)
        if file is None or not sources.is_local(name, file):
            return {}
        local = [
            path
            for imported, module in sys.modules.copy().items()
            if (path := sources.module_file(module)) and sources.is_local(imported, path)
        ]
        root = sources.import_root(name, file)
        # The agent's own file comes first.
        return {file.relative_to(root).as_posix(): b""} | sources.bundle(root, local)

    def _seed_numba(self, seed: int) -> None:
        if "numba" in sys.modules and not self._entrant.is_built_in:
            from simudice_bench.harness.numba_seed import seed_numba

            seed_numba(seed)

    def _framework_versions(self) -> dict[str, str]:
        """Known only in a process that is the agent's own."""
        entrant = self._entrant
        if entrant.spec is None or entrant.shares_worker:
            return {}
        return {name: version(name) for name in FRAMEWORKS if name in sys.modules}

    def _import(self, spec: Spec) -> dict[str, str]:
        if not spec.is_built_in:
            # Python would trust the bytecode of a file that was edited within the same second.
            sys.dont_write_bytecode = True
        if self._entrant.files:
            spec = self._unpack(spec, self._entrant.files)
        self._module, self._target = import_target(spec)
        if spec.is_built_in:
            return sources.built_in_sources(self._module)
        self._watch = sources.SourceWatch(self._module.__name__.partition(".")[0])
        return self._watch.new_sources()

    def _unpack(self, spec: Spec, files: dict[str, bytes]) -> Spec:
        self._unpacked = tempfile.TemporaryDirectory(prefix="simudice-bench-")
        root = Path(self._unpacked.name)
        for relative, content in files.items():
            (root / relative).parent.mkdir(parents=True, exist_ok=True)
            (root / relative).write_bytes(content)
        sys.path.insert(0, str(root))
        if spec.file is None:
            return spec
        return replace(spec, target=f"{root / next(iter(files))}:{spec.target.rpartition(':')[2]}")

    def _fresh_target(self) -> Any:
        entrant = self._entrant
        if entrant.spec:
            return self._target
        return pickle.loads(entrant.pickled) if entrant.pickled else entrant.target

    def _fresh_parameters(self) -> dict[str, Any]:
        return pickle.loads(pickle.dumps(self._parameters))  # an agent may alter a list among them


def one_line(error: BaseException) -> str:
    kind = "" if isinstance(error, BenchError) else f"{type(error).__name__}: "
    text = " ".join(f"{kind}{error}".split()).removesuffix(":") or type(error).__name__
    return "".join(filter(str.isprintable, text))[:MAX_ERROR_LENGTH].strip()


def _agent_frames(error: BaseException) -> list[traceback.FrameSummary]:
    ours = str(Path(__file__).parent)
    frames = traceback.extract_tb(error.__traceback__)
    return [frame for frame in frames if not frame.filename.startswith((ours, "<frozen"))]


def _traceback(error: BaseException) -> str:
    frames = _agent_frames(error)
    package = str(Path(__file__).parents[1])
    if all(frame.filename.startswith(package) for frame in frames):
        return ""  # the agent returned, and the message says what is wrong with its answer
    report = traceback.TracebackException.from_exception(error)
    report.stack = traceback.StackSummary.from_list(frames)
    return "".join(report.format()).rstrip()
