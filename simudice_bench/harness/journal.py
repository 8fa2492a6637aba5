"""An agent's trials as they finish, kept on disk until the whole grid is stored."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from simudice_bench.results.trials import Outcome, Setting, TrialKey


@dataclass
class Attempt:
    """The trials that one earlier run finished, and what they were computed from."""

    identity: dict[str, Any]
    sources: dict[str, str] = field(default_factory=dict)
    outcomes: dict[TrialKey, Outcome] = field(default_factory=dict)


class Journal:
    """One JSON line for each event. It only grows, so forgetting `--resume` loses nothing."""

    def __init__(self, path: Path, identity: dict[str, Any], settings: list[Setting]) -> None:
        self._path = path
        self._numbers = {setting: number for number, setting in enumerate(settings)}
        self._file = path.open("ab", buffering=0)
        self._file.write(b"\n")  # ends a line that a kill cut short
        self._write({"identity": identity, "settings": [asdict(each) for each in settings]})

    def add_sources(self, sources: dict[str, str]) -> None:
        self._write({"sources": sources})

    def add_trial(self, key: TrialKey, outcome: Outcome) -> None:
        self._write({"trial": [self._numbers[key.setting], key.episodes, key.seed, *outcome]})

    def close(self) -> None:
        self._file.close()

    def discard(self) -> None:
        self.close()
        self._path.unlink(missing_ok=True)

    def _write(self, event: dict[str, Any]) -> None:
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
