"""Where the shipped files are, and writes that a kill cannot leave half done."""

import json
import os
import uuid
from pathlib import Path
from typing import Any


def shipped(name: str) -> Path:
    """The `datasets` or `leaderboard` folder: inside a wheel, or beside a checkout's package."""
    package = Path(__file__).parent
    inside = package / "_shipped"
    return (inside if inside.is_dir() else package.parent) / name


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace `path` with `content` (UTF-8 if text), whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def json_text(value: Any) -> str:
    """JSON that reads and diffs well."""
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def relative_path(path: Path, start: Path) -> str:
    """Keep home folders out of results. Between two drives there is no such path."""
    return Path(os.path.relpath(path, start) if path.anchor == start.anchor else path).as_posix()
