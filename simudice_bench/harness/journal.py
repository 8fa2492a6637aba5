"""An agent's trials as they finish, kept on disk until the whole grid is stored."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from simudice_bench.files import write_atomically
from simudice_bench.results.trials import Outcome, Setting, TrialKey


@dataclass
class Attempt:
    """The trials that one earlier run finished, and what they were computed from."""

    identity: dict[str, Any]
    sources: dict[str, str] = field(default_factory=dict)
    outcomes: dict[TrialKey, Outcome] = field(default_factory=dict)


class Journal:
    """One JSON line for each event. A run appends, so forgetting `--resume` loses nothing."""

    def __init__(self, path: Path, identity: dict[str, Any], settings: list[Setting]) -> None:
        self._path, self._numbers = path, _numbered(settings)
        self._file = path.open("ab", buffering=0)
        self._file.write(_header(identity, settings))

    def add_sources(self, sources: dict[str, str]) -> None:
        self._file.write(_line({"sources": sources}))

    def add_trial(self, key: TrialKey, outcome: Outcome) -> None:
        self._file.write(_trial(self._numbers, key, outcome))

    def close(self) -> None:
        self._file.close()

    def reduce_to(self, spare: Attempt) -> None:
        """Keep only the trials that are not stored, and no file if there are none."""
        self.close()
        if not spare.outcomes:
            self._path.unlink(missing_ok=True)
            return
        settings = sorted({key.setting for key in spare.outcomes})
        numbers = _numbered(settings)
        trials = b"".join(_trial(numbers, *item) for item in spare.outcomes.items())
        start = _header(spare.identity, settings) + _line({"sources": spare.sources})
        write_atomically(self._path, start + trials)


def _numbered(settings: list[Setting]) -> dict[Setting, int]:
    return {setting: number for number, setting in enumerate(settings)}


def _header(identity: dict[str, Any], settings: list[Setting]) -> bytes:
    """Its first newline ends a line that a kill cut short."""
    return b"\n" + _line({"identity": identity, "settings": list(map(asdict, settings))})


def _trial(numbers: dict[Setting, int], key: TrialKey, outcome: Outcome) -> bytes:
    return _line({"trial": [numbers[key.setting], key.episodes, key.seed, *outcome]})


def _line(event: dict[str, Any]) -> bytes:
    return json.dumps(event).encode() + b"\n"


def read_attempts(path: Path) -> Iterator[Attempt]:
    """The runs in a journal, each up to its first damaged line."""
    if not path.exists():
        return
    for block in path.read_bytes().split(b'\n{"identity"')[1:]:
        header, *lines = (b'{"identity"' + block).splitlines()
        attempt = None
        with suppress(ValueError, LookupError, TypeError):
            start = json.loads(header)
            settings = [Setting(**each) for each in start["settings"]]
            attempt = Attempt(start["identity"])
            for event in map(json.loads, lines):
                attempt.sources |= event.get("sources", {})
                if "trial" in event:
                    number, episodes, seed, values, error = event["trial"]
                    key = TrialKey(settings[number], episodes, seed)
                    attempt.outcomes[key] = Outcome(tuple(values), error)
        if attempt:
            yield attempt
