"""Sending a method's code to a machine of a cluster."""

import sys
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import ModuleType

from simudice_bench.harness.inputs import bundle, import_root, is_local, module_file
from simudice_bench.harness.specs import Spec


def pack(module: ModuleType) -> dict[str, bytes]:
    """Its file first, and then its neighbours; nothing if it is an installed one."""
    file = module_file(module)
    if file is None or not is_local(module.__name__, file):
        return {}
    local = [
        path
        for name, each in sys.modules.copy().items()
        if (path := module_file(each)) and is_local(name, path)
    ]
    root = import_root(module.__name__, file)
    return {file.relative_to(root).as_posix(): b""} | bundle(root, local)


def unpack(spec: Spec, files: dict[str, bytes]) -> Spec:
    """The spec of the same method on this machine."""
    root = Path(_folder().name)
    for relative, content in files.items():
        (root / relative).parent.mkdir(parents=True, exist_ok=True)
        (root / relative).write_bytes(content)
    return spec if spec.file is None else replace(spec, location=str(root / next(iter(files))))


@cache
def _folder() -> tempfile.TemporaryDirectory:
    folder = tempfile.TemporaryDirectory(prefix="simudice-bench-")
    sys.path.insert(0, folder.name)
    return folder
