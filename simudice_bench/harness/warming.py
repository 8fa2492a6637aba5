"""A host repeats the imports and compilations of its trials, so that later ones inherit them.

Only names and types come back from a trial. No data does, and none of the method's functions runs.
"""

import gc
import importlib
import inspect
import pickle
import sys
from contextlib import suppress
from importlib.util import find_spec
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from simudice_bench.errors import BenchError
from simudice_bench.harness.call import seed_global_generators
from simudice_bench.methods.specs import OUR_PACKAGES


class Needs(NamedTuple):
    """What a trial had to do that its host had not."""

    modules: dict[str, str | None]  # the file of each, in the order that their imports began
    signatures: list[tuple[int, bytes]]  # a kernel's number, and its pickled argument types


class Warming:
    def __init__(self) -> None:
        self._sought: list[str] = []
        self._kernels: list[tuple[Any, int]] = []  # each with its number of signatures
        self._constants: dict[Any, list] = {}  # of the user's kernels that compile on first use
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Any, target: Any = None) -> None:
        """Python calls this as each new import begins."""
        self._sought.append(name)

    def settle(self) -> None:
        """Take this process as it is now for the state that trials start from."""
        seed_global_generators(0)
        if numba := sys.modules.get("numba"):
            gc.unfreeze()
            kind = type(numba.njit(lambda: None))
            kernels = [each for each in gc.get_objects() if issubclass(type(each), kind)]
            self._kernels = [(k, len(k.signatures)) for k in kernels if hasattr(k, "py_func")]
            for kernel, compiled in self._kernels:
                home = str(kernel.py_func.__module__).partition(".")[0]
                if not compiled and home not in ("numba", *OUR_PACKAGES):
                    self._constants[kernel] = _constants(kernel)
        self._sought.clear()
        gc.freeze()  # or a child's collections would copy every page

    def needs(self) -> Needs:
        """Say, in a child, what its trial imported and compiled."""
        specs = {name: getattr(sys.modules.get(name), "__spec__", None) for name in self._sought[:]}
        needs = Needs({name: spec.origin for name, spec in specs.items() if spec}, [])
        for number, (kernel, compiled) in enumerate(self._kernels):
            is_watched = kernel.signatures and kernel in self._constants
            if is_watched and _constants(kernel) != self._constants[kernel]:
                if compiled:
                    raise BenchError(
                        f"The kernel {kernel.__name__} reads a global that this trial changed, but "
                        "numba fixed its value on compiling. Pass it as an argument."
                    )
                return needs._replace(signatures=[])  # the host would compile another kernel
            for signature in kernel.signatures[compiled:]:
                with suppress(Exception):  # the type of a local function, say
                    needs.signatures.append((number, pickle.dumps(signature)))
        return needs

    def meet(self, needs: Needs) -> bool:
        """Import and compile the same in the host. Return whether that imported anything."""
        missing = [name for name in needs.modules if name not in sys.modules]
        for name in missing:
            with suppress(Exception):  # each trial then goes on importing it for itself
                spec = None if name in sys.modules else find_spec(name)
                if spec and spec.origin == needs.modules[name]:
                    seed_global_generators(0)
                    importlib.import_module(name)
        imported = any(name in sys.modules for name in missing)
        for number, signature in needs.signatures:
            with suppress(Exception):
                self._kernels[number][0].compile(pickle.loads(signature))
        if imported or needs.signatures:
            self.settle()
        return imported


def _constants(kernel: Any) -> list[bytes]:
    """Pickle the values from outside a kernel that numba builds into it."""
    scope, names = inspect.getclosurevars(kernel.py_func), kernel.py_func.__code__.co_names
    values = [*scope.globals.values(), *scope.nonlocals.values()]
    values += [vars(each).get(name) for each in values if inspect.ismodule(each) for name in names]
    return [pickle.dumps(each) for each in values if isinstance(each, Number | np.ndarray | tuple)]
