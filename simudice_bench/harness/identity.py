"""A method's identity is one hash of its spec, its code, the files that it reads and the versions.

Trials are kept under a method's name only while that stays the same.
"""

import hashlib
import json
import re
from functools import cache
from pathlib import Path
from typing import Any

from simudice_bench.errors import BenchError
from simudice_bench.files import relative_path
from simudice_bench.harness.file_use import checksums
from simudice_bench.harness.host import Description
from simudice_bench.methods.method import Method
from simudice_bench.methods.user_code import our_folders
from simudice_bench.results.trials import MethodTrials, Outcomes, Schema, gather, library_versions


class Identity:
    """`record` and `inputs` are stored with the trials. Files are named from the method's own."""

    def __init__(self, method: Method, found: Description, caches: tuple[Path, ...]) -> None:
        self._name, self._folder = method.name, found.file.parent if found.file else Path.cwd()
        if found.file and any(map(found.file.is_relative_to, caches)):
            raise BenchError(f"A cache cannot hold {found.file.name}. Name a narrower path.")
        spec = method.spec and method.spec.name
        if method.spec and method.spec.file:
            spec = f"{relative_path(self._folder, Path.cwd())}/{spec}".removeprefix("./")
        versions = library_versions() | found.record.get("versions", {})
        self.record = {"spec": spec, **found.record, "versions": versions}
        if caches and not method.is_trusted:
            self.record["caches"] = sorted(relative_path(each, self._folder) for each in caches)
        self.inputs = {"simudice-bench": our_code()}
        if method.spec is None:  # without the random ids that cloudpickle gives classes
            self.inputs["memory"] = _sha256(re.sub(rb"\x8c [0-9a-f]{32}", b"", method.target))
        self.file_checksum = found.inputs.get(found.file) if found.file else None
        self.add(found.inputs)

    def add(self, files: dict[Path, str]) -> None:
        for file, checksum in files.items():
            if self.inputs.setdefault(relative_path(file, self._folder), checksum) != checksum:
                raise BenchError(
                    f"{self._name}: {file} changed during the run, or differs between machines, "
                    "so its trials would mix two versions. Run it again."
                )

    def trials(self, schema: Schema, outcomes: Outcomes) -> MethodTrials:
        return MethodTrials(self._name, schema, self.record, self.inputs, gather(outcomes))

    def matches(self, record: dict[str, Any], inputs: dict[str, str]) -> bool:
        """Compare with an earlier run, whose trials may have read files that these have not yet."""
        files = {name: self._folder / name for name in inputs.keys() - self.inputs.keys()}
        found = checksums(set(files.values()))
        now = self.inputs | {name: found.get(file, "") for name, file in files.items()}
        return identity_hash(self.record, now) == identity_hash(record, inputs)


def identity_hash(record: dict[str, Any], inputs: dict[str, str]) -> str:
    # The way to a spec's file depends on where a run starts, so only its contents count.
    spec = re.sub(r"^.*?([^/]+\.py:)", r"\1", record["spec"] or "")
    parts = spec, record["parameters"], record["versions"], record.get("caches"), inputs
    return _sha256(json.dumps(parts, sort_keys=True).encode())


@cache
def our_code() -> str:
    """Hash all of both our packages, since any method may use any part of them."""
    files = (file for folder in our_folders() for file in folder.rglob("*.py"))
    return _sha256("".join(sorted(_sha256(file.read_bytes()) for file in files)).encode())


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
