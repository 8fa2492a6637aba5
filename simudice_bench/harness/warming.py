"""A host repeats the imports and compilations of its trials, so that later ones inherit them.

Only names and types come back from a trial. No data does, and none of the method's functions runs.
An import or a kernel keeps the values that it read, so every trial checks that it changed none.
"""

import gc
import importlib
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from simudice_bench.errors import BenchError
from simudice_bench.methods.global_generators import generators_set_aside, seed_global_generators
from simudice_bench.methods.late_imports import LateImports
from simudice_bench.methods.user_code import user_modules
from simudice_bench.methods.variables import Variables


class Needs(NamedTuple):
    """What a trial had to do that its host had not."""

    modules: dict[str, str | None]  # the file of each, in the order that their imports began
    signatures: list[tuple[int, bytes]]  # a kernel's number, and its pickled argument types


class StaleWarming(Exception):
    """A trial changed this variable, so it must run in a host that warms nothing."""


class Warming:
    def __init__(self, is_own: Callable[[Path], bool]) -> None:
        self._is_own, self._read_by_imports = is_own, Variables(is_own)
        self._read_by_kernels: dict[Any, Variables] = {}  # of those that compile on first use
        self._kernels: list[tuple[Any, int]] = []  # each with its number of signatures
        self._changed = ""  # a variable of the imports', which this trial has changed

    def settle(self) -> None:
        """Take this process as it is now for the state that trials start from."""
        seed_global_generators(0)
        if numba := sys.modules.get("numba"):
            gc.unfreeze()
            kind = type(numba.njit(lambda: None))
            kernels = [each for each in gc.get_objects() if issubclass(type(each), kind)]
            self._kernels = [(k, len(k.signatures)) for k in kernels if hasattr(k, "py_func")]
            for kernel, compiled in self._kernels:
                if not compiled:
                    variables = self._read_by_kernels[kernel] = Variables(self._is_own)
                    variables.add_function(kernel.py_func)
                    variables.remember()
        self._read_by_imports.remember()
        gc.freeze()  # or a child's collections would copy every page

    @contextmanager
    def trial(self, seed: int) -> Iterator[Needs]:
        """Seed a trial. Afterwards, fill in what it imported and compiled."""
        seed_global_generators(seed)
        with closing(LateImports(lambda: self._importing(seed))) as imports:
            yield (needs := Needs(imports.modules, []))
        for number, (kernel, compiled) in enumerate(self._kernels):
            for signature in kernel.signatures[compiled:]:
                with suppress(Exception):  # the type of a local function, say
                    needs.signatures.append((number, pickle.dumps(signature)))

    def check(self) -> None:
        """Raise if the trial changed what its host has read for it, or would now read."""
        for kernel, variables in self._read_by_kernels.items():
            if kernel.signatures and (name := variables.changed()):
                if kernel.stats.cache_path:
                    raise BenchError(
                        f"The kernel {kernel.__name__} reads {name}, which a trial changes, and "
                        "numba's cache would give other trials that value. Pass it as an argument."
                    )
                raise StaleWarming(name)
        if name := self._changed or self._read_by_imports.changed():
            raise StaleWarming(name)

    def meet(self, needs: Needs) -> None:
        """Import and compile the same in the host."""
        before = set(sys.modules)
        with closing(LateImports(lambda: generators_set_aside(0))):
            for name, file in needs.modules.items():
                with suppress(Exception):  # each trial then goes on importing it for itself
                    if (
                        name not in sys.modules
                        and (spec := find_spec(name))
                        and spec.origin == file
                    ):
                        importlib.import_module(name)
        if imported := sys.modules.keys() - before:
            self._read_by_imports.add_environment()
            own = list(user_modules(self._is_own))
            for module in own:
                if module.__name__ in imported:
                    self._read_by_imports.add_import(module, own)
        for number, signature in needs.signatures:
            with suppress(Exception):
                self._kernels[number][0].compile(pickle.loads(signature))
        if imported or needs.signatures:
            self.settle()

    @contextmanager
    def _importing(self, seed: int) -> Iterator[None]:
        """Libraries set environment variables on import, which is no change of the trial's."""
        self._changed = self._changed or self._read_by_imports.changed()
        with generators_set_aside(seed):
            yield
        self._read_by_imports.remember()
