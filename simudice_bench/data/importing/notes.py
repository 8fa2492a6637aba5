"""Tell users how their log was read."""

import numpy as np

from simudice_bench.data.importing.columns import option
from simudice_bench.data.importing.ordering import Order
from simudice_bench.data.importing.rows import Rows

ENDINGS_FIX = (
    f"If the episodes really end there, name a flag column with {option('terminated')}, or pass "
    "last_row_terminates=True (--last-row-terminates)."
)


def lost_rewards(rows: Rows, rewards: np.ndarray, unused: np.ndarray) -> str | None:
    if not len(unused):
        return None
    return (
        f"{len(unused):,} episodes stop without terminating, so what followed their last row is "
        "unknown. That row serves only as the next state of the one before it, and its action and "
        f"reward are left out ({rewards[unused].sum():,.6g} of the {np.nansum(rewards):,.6g} in "
        f"{str(rows.columns['reward'][0])!r}). {ENDINGS_FIX}"
    )


def episode_notes(rows: Rows, order: Order, independent: bool) -> list[str]:
    notes = []
    if independent:
        notes.append(
            "Most rows do not continue the row before them, so they are read as independent "
            "transitions. The start distribution is then that of all the logged states, and a "
            "return is the average from those, not from where real episodes begin."
        )
    elif "episode" not in rows.columns:
        notes.append(
            "No column names the episode, so a new one starts after a flag, or where a row does "
            "not continue the one before it. The start distribution is that of those rows' states."
        )
    if order.n_gaps:
        notes.append(
            f"The step numbers skip {order.n_gaps:,} times. The next row counts as the next state "
            "all the same; if rows are missing there, give the parts different episodes."
        )
    return notes


def lookalikes(noun: str, labels: np.ndarray | None) -> str | None:
    """Name two labels that differ only in case or spacing, as a slip in typing would."""
    if labels is None or labels.dtype.kind != "U":
        return None
    first: dict[str, str] = {}
    for label in labels.tolist():
        if (other := first.setdefault("".join(label.casefold().split()), label)) != label:
            return f"{other!r} and {label!r} count as different {noun}."
    return None
