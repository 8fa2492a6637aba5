"""A method's trials as they finish, kept on disk until its whole grid is stored."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from simudice_bench.results.trials import DatasetKey, Outcome, TrialKey


@dataclass
class Attempt:
    """The trials that one earlier run finished, and what they were computed from."""

    identity: dict[str, Any]
    inputs: dict[str, str] = field(default_factory=dict)
    outcomes: dict[TrialKey, Outcome] = field(default_factory=dict)

    @property
    def successes(self) -> dict[TrialKey, Outcome]:
        return {key: each for key, each in self.outcomes.items() if not any(each.errors)}


class Journal:
    """One JSON line for each event. A run appends, so forgetting `--resume` loses nothing."""

    def __init__(self, path: Path, identity: dict[str, Any], settings: list[DatasetKey]) -> None:
        self._path, self._numbers = path, {setting: n for n, setting in enumerate(settings)}
        self._file = path.open("ab", buffering=0)
        self._file.write(b"\n")  # ends a line that a kill cut short
        self._add({"identity": identity, "settings": list(map(asdict, settings))})

    def add_inputs(self, inputs: dict[str, str]) -> None:
        self._add({"inputs": inputs})

    def add_trial(self, key: TrialKey, outcome: Outcome) -> None:
        self._add({"trial": [self._numbers[key.dataset], key.episodes, key.seed, *outcome]})

    def close(self) -> None:
        self._file.close()

    def delete(self) -> None:
        self.close()
        self._path.unlink(missing_ok=True)

    def _add(self, event: dict[str, Any]) -> None:
        self._file.write(json.dumps(event).encode() + b"\n")


def read_attempts(path: Path) -> Iterator[Attempt]:
    """The runs in a journal, each up to its first damaged line."""
    if not path.exists():
        return
    for block in path.read_bytes().split(b'\n{"identity"')[1:]:
        header, *lines = (b'{"identity"' + block).splitlines()
        attempt = None
        with suppress(ValueError, LookupError, TypeError):
            start = json.loads(header)
            settings = [DatasetKey(**each) for each in start["settings"]]
            attempt = Attempt(start["identity"])
            for event in map(json.loads, lines):
                inputs = attempt.inputs | event.get("inputs", {})
                attempt.inputs = {name: each for name, each in inputs.items() if each}
                if "trial" in event:
                    number, episodes, seed, values, errors = event["trial"]
                    key = TrialKey(settings[number], episodes, seed)
                    attempt.outcomes[key] = Outcome(values, errors)
        if attempt:
            yield attempt
