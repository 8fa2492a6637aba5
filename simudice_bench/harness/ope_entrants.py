"""The estimators of a run: built-in names, `file.py:Name`, `module:Name` or callables."""

import copy
import inspect
import pickle
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.episode import Episode
from simudice_bench.errors import BenchError, check_choice
from simudice_bench.harness.agents import (
    check_call,
    default_name,
    describe_parameters,
    import_target,
)
from simudice_bench.harness.entrants import RENAME, Entrant, enter
from simudice_bench.harness.specs import parse_spec
from simudice_bench.ope import ESTIMATORS
from simudice_bench.results.trials import library_versions

_BUILT_IN = "simudice_bench.ope:"
_SHAPES = "Give a function of (data, policy, gamma), or a class or object that is called so."


def make_estimators(estimators: Any) -> list[Entrant]:
    """From a mapping of names to estimators, a list of them, one, or None for the built-in."""
    return enter(list(ESTIMATORS) if estimators is None else estimators, _entrant, "estimator")


def _entrant(name: Any, estimator: Any) -> Entrant:
    estimator = next((key for key, each in ESTIMATORS.items() if each is estimator), estimator)
    if not isinstance(estimator, str):
        entrant = Entrant(default_name(estimator), target=estimator)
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
    if str(name).strip() in ESTIMATORS and not (isinstance(estimator, str) and estimator == name):
        raise BenchError(f"{name!r} is the name of a built-in estimator. {RENAME}")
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
            check_call("It", target, (), parameters, _SHAPES)
            estimator, options = target(**parameters), {}
        else:
            estimator, options = target, parameters
        check_call("It", estimator, ("data", "policy", "gamma"), options, _SHAPES)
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
