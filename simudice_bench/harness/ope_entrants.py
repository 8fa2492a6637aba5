"""The estimators of a run: built-in names, `file.py:Name`, `module:Name` or callables."""

import copy
import inspect
import pickle
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.episode import Episode
from simudice_bench.errors import BenchError, check_choice, suggestion
from simudice_bench.harness.agents import describe_parameters, import_target
from simudice_bench.harness.entrants import MAX_NAME_LENGTH, Entrant
from simudice_bench.harness.specs import parse_spec
from simudice_bench.ope import ESTIMATORS
from simudice_bench.results.trials import library_versions

_BUILT_IN = "simudice_bench.ope:"
_RENAME = "Choose another name: a key of the estimators dictionary, or --name."
_SHAPES = "Give a function of (data, policy, gamma), or a class or object that is called so."


def make_estimators(estimators: Any) -> list[Entrant]:
    """From a mapping of names to estimators, a list of them, one, or None for the built-in."""
    if estimators is None:
        estimators = list(ESTIMATORS)
    if isinstance(estimators, str) or not isinstance(estimators, Iterable):
        estimators = [estimators]
    named = isinstance(estimators, Mapping)
    pairs = estimators.items() if named else ((None, each) for each in estimators)
    entrants = [_entrant(name, estimator) for name, estimator in pairs]
    names = [entrant.name for entrant in entrants]
    if not names:
        raise BenchError("No estimator was given. Give one, or None for all the built-in ones.")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise BenchError(f"Two estimators are called {repeated[0]!r}. {_RENAME}")
    return entrants


def _entrant(name: Any, estimator: Any) -> Entrant:
    estimator = next((key for key, each in ESTIMATORS.items() if each is estimator), estimator)
    if not isinstance(estimator, str):
        entrant = Entrant(getattr(estimator, "__name__", type(estimator).__name__), None, estimator)
    elif ":" in (head := estimator.partition("[")[0]):
        spec = parse_spec(estimator)
        if spec.file and not spec.file.is_file():
            raise BenchError(f"No file {spec.file}. Check the path before the colon.")
        entrant = Entrant(spec.name, spec)
    else:
        if head.endswith(".py"):
            raise BenchError(f"Name the function in the file too: {head}:Name.")
        check_choice("estimator", head, ESTIMATORS)
        function = ESTIMATORS[head].__name__
        spec = parse_spec(f"{_BUILT_IN}{function}{estimator.removeprefix(head)}")
        entrant = Entrant(head + spec.suffix, spec)
    name = entrant.name if name is None else name
    valid = isinstance(name, str) and name.strip() and name.isprintable()
    if not valid or len(name) > MAX_NAME_LENGTH:
        raise BenchError(
            f"An estimator's name is 1 to {MAX_NAME_LENGTH} printable characters, not {name!r}. "
            f"{_RENAME}"
        )
    if name.strip() in ESTIMATORS and not (isinstance(estimator, str) and estimator == name):
        raise BenchError(f"{name!r} is the name of a built-in estimator. {_RENAME}")
    return replace(entrant, name=name)


def load_estimator(entrant: Entrant) -> tuple[Callable[..., Any], dict[str, Any]]:
    """A callable of (data, policy, gamma) that starts afresh each time, and its identity."""
    parameters = entrant.spec.parameters if entrant.spec else {}
    estimator: Any
    try:
        if entrant.spec:
            target = import_target(entrant.spec)[1]
        else:
            target = pickle.loads(entrant.pickled) if entrant.pickled else entrant.target
        if inspect.isclass(target):
            _check_call(target, (), parameters)
            estimator, options = target(**parameters), {}
        else:
            estimator, options = target, parameters
        _check_call(estimator, ("data", "policy", "gamma"), options)
        if entrant.spec and entrant.spec.target.startswith(_BUILT_IN) and options:
            estimator(_one_step(), [0], **options)  # so that a bad value stops the run at once
        described = describe_parameters(target, parameters)
    except BenchError as error:
        raise BenchError(f"{entrant.name}: {error}") from None
    except (Exception, SystemExit) as error:
        raise BenchError(f"{entrant.name} does not load: {type(error).__name__}: {error}") from None
    described.pop("gamma", None)  # the track's replaces the default
    identity = {"spec": entrant.stored_spec, "parameters": described}
    return partial(_afresh, estimator, options), {**identity, "versions": library_versions()}


def _one_step() -> Dataset:
    return Dataset.from_episodes([Episode([0, 0], [0], [1.0], [True], [False])], 1, 1)


def _afresh(estimator: Any, options: dict[str, Any], *arguments: Any) -> Any:
    return copy.deepcopy(estimator)(*arguments, **copy.deepcopy(options))


def _check_call(call: Any, arguments: tuple[str, ...], parameters: dict[str, Any]) -> None:
    if not callable(call):
        raise BenchError(f"It cannot be called. {_SHAPES}")
    signature = inspect.signature(call)
    try:
        signature.bind(*arguments, **parameters)
    except TypeError as error:
        known = list(signature.parameters)[len(arguments) :]
        hints = "".join(suggestion(key, known) for key in parameters if key not in known)
        raise BenchError(
            f"It cannot be called: {error}.{hints} {_SHAPES} "
            f"Its own parameters are: {', '.join(known) or 'none'}."
        ) from None
