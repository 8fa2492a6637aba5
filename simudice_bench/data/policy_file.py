"""Write a policy as a table in the user's labels or as a `.npy` array, and read the array."""

import io
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from simudice_bench.data.episode_arrays import EpisodeArrays
from simudice_bench.data.exports import plain_labels, writable_path
from simudice_bench.errors import BenchError, check_choice
from simudice_bench.files import write_atomically
from simudice_bench.spreadsheet import csv_text

if TYPE_CHECKING:
    import pandas as pd

MAX_POLICY_BYTES = 2**30
ENOUGH_TRIES = 10  # of an action in a state
DECIMALS = 9  # so that a row of probabilities still sums to 1


def policy_table(
    policy: np.ndarray,
    data: EpisodeArrays,
    state_columns: dict[str, np.ndarray] | None = None,
    action_column: str = "action",
) -> "pd.DataFrame":
    """Return a row for each state, or for each step and state of an (H, S, A) policy.

    A state is `thin` if most of its probability is on actions that the data seldom tried there.
    `state_columns` has the (S,) labels to show, by the name of their column.
    """
    import pandas as pd

    n_states, n_actions = data.n_states, data.n_actions
    pairs = data.states * n_actions + data.actions
    counts = np.bincount(pairs, minlength=n_states * n_actions).reshape(n_states, n_actions)
    rows = policy.reshape(-1, n_actions).round(DECIMALS)
    steps, states = np.divmod(np.arange(len(rows)), n_states)
    # Of equally likely actions, show the one that was tried most.
    best = np.where(rows == rows.max(axis=1, keepdims=True), counts[states], -1).argmax(axis=1)
    actions = _labels(data.action_labels, n_actions)
    state_columns = state_columns or {"state": _labels(data.state_labels, n_states)}
    columns = [
        *([("step", steps)] if policy.ndim == 3 else []),
        *((name, labels[states]) for name, labels in state_columns.items()),
        (action_column, actions[best]),
        ("probability", rows.max(axis=1)),
        ("visits", counts.sum(axis=1)[states]),
        ("tries", counts[states, best]),
        ("thin", (rows * (counts < ENOUGH_TRIES)[states]).sum(axis=1) >= 0.5),
        *((f"p({label})", column) for label, column in zip(actions, rows.T, strict=True)),
    ]
    table = pd.DataFrame({place: values for place, (_, values) in enumerate(columns)})
    return table.set_axis([name for name, _ in columns], axis=1)


def policy_path(path: str | PathLike, overwrite: bool) -> Path:
    """Refuse a name that a policy cannot be written under, before any work is spent on it."""
    check_choice("type of policy file", Path(path).suffix.lower(), (".csv", ".npy"))
    return writable_path(path, overwrite)


def write_policy(path: Path, policy: np.ndarray, table: "pd.DataFrame") -> None:
    """Write the array to a .npy file, or its table to a CSV file."""
    if path.suffix.lower() == ".csv":
        write_atomically(path, csv_text(table.columns, table.itertuples(index=False, name=None)))
    else:
        np.save(content := io.BytesIO(), policy)
        write_atomically(path, content.getvalue())


def _labels(labels: np.ndarray | None, size: int) -> np.ndarray:
    return np.arange(size) if labels is None else plain_labels(labels)


def read_policy(path: Path) -> np.ndarray:
    if not path.is_file():
        raise BenchError(f"There is no file {path}. Save a policy with numpy.save(path, policy).")
    if path.suffix.lower() == ".csv":
        raise BenchError(
            f"{path} is a table to read, but this needs the array. Write it to a .npy file, "
            "with `fit --out policy.npy` or numpy.save(path, policy)."
        )
    if (size := path.stat().st_size) > MAX_POLICY_BYTES:
        raise BenchError(
            f"{path} takes {size / 2**30:.2f} GiB, past the limit of {MAX_POLICY_BYTES / 2**30:g} "
            "GiB for a policy. Save (S, A) probabilities or (S,) actions."
        )
    try:
        # Mapping checks the header against the file's size before anything is allocated.
        return np.array(np.lib.format.open_memmap(path, mode="r"))
    except OSError:
        raise
    except Exception as error:  # a damaged header fails in the tokenizer, the parser or NumPy
        raise BenchError(
            f"{path} is cut off, damaged or not a .npy array of numbers ({error}). Pickles and "
            ".npz archives are not read: save the policy with numpy.save(path, policy)."
        ) from error
