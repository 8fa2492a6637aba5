"""Say in words and tables where one policy loses, or where two differ."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from simudice_bench.errors import counted
from simudice_bench.report.policy_regret import PolicyRegret
from simudice_bench.report.tables import TextTable, number

Explained = Mapping[str, PolicyRegret]  # by the agents' names; all on the same task and data


def summary(explained: Explained) -> str:
    task, number_format = next(iter(explained.values())).task, _number_format(explained)
    lines = [f"The optimum is {task.optimum:{number_format}}."]
    if task.observations is not None:
        lines[0] += " It sees the hidden states, so it is an upper bound."
    for name, explanation in explained.items():
        result = explanation.evaluation
        lines.append(
            f"{name} has a return of {result.expected_return:{number_format}} "
            f"(score {result.score:.1f}), so its regret is {explanation.regret:{number_format}}."
        )
    return "\n".join(lines)


def sections(explained: Explained, most: int) -> Iterator[tuple[str, TextTable]]:
    """Yield headings with tables of at most `most` states, unless nothing is lost."""
    if not any(each.regret for each in explained.values()):
        return
    number_format, (first, *others) = _number_format(explained), explained.values()
    rows = [
        [cause, *(number(each.by_cause[cause], number_format) for each in explained.values())]
        for cause in first.by_cause
    ]
    yield "Regret by cause", TextTable(["Cause", *explained], rows)
    if not others:
        yield _costliest(first, most, number_format)
        return
    for loser, winner in (list(explained), list(explained)[::-1]):
        excess = explained[loser].by_state - explained[winner].by_state
        losing = np.flatnonzero(excess > 1e-9 * explained[loser].regret)
        if losing.size:
            states = losing[np.argsort(-excess[losing], kind="stable")][:most]
            heading = (
                f"Where {loser} loses more than {winner}: {excess[losing].sum():{number_format}} "
                f"in {_states_shown(len(losing), len(states))}"
            )
            yield heading, _differences(explained, loser, winner, states, number_format)


def _costliest(explanation: PolicyRegret, most: int, number_format: str) -> tuple[str, TextTable]:
    losing = int(np.count_nonzero(explanation.by_state))
    states = explanation.costliest_states[: min(most, losing)]
    found = explanation.columns(states)
    columns = {
        "State": list(found["description"]),
        "Regret": [number(each, number_format) for each in found["regret"]],
        "Visited": [number(each, ".1%") for each in found["visit_probability"]],
        "Taken": _actions(explanation, states, found["action"]),
        "Best": _actions(explanation, states, found["best_action"]),
        "Cause": list(found["cause"]),
    }
    heading = (
        f"Regret by state: {_states_shown(losing, len(states))}\n"
        "In brackets is how often the data shows the action in that state."
    )
    return heading, TextTable.of(columns)


def _differences(
    explained: Explained, loser: str, winner: str, states: np.ndarray, number_format: str
) -> TextTable:
    explanation, other = explained[loser], explained[winner]
    found = explanation.columns(states)
    taken = other.taken(states)
    theirs = _actions(other, states, taken)
    for row in np.flatnonzero(taken == found["action"]):
        theirs[row] = "the same, less often"
    for row in np.flatnonzero(~other.split.uses[states].any(axis=1)):
        theirs[row] = "never there"
    columns = {
        "State": list(found["description"]),
        "Extra regret": [
            number(each, number_format) for each in found["regret"] - other.by_state[states]
        ],
        f"{loser} takes": _actions(explanation, states, found["action"]),
        f"{winner} takes": theirs,
        "Best": _actions(explanation, states, found["best_action"]),
        "Cause": list(found["cause"]),
    }
    return TextTable.of(columns)


def _actions(explanation: PolicyRegret, states: np.ndarray, actions: np.ndarray) -> list[str]:
    assert explanation.counts is not None
    counts = explanation.counts[states, actions]
    return [f"{explanation.action_names[a]} ({n})" for a, n in zip(actions, counts, strict=True)]


def _states_shown(total: int, shown: int) -> str:
    text = counted(total, "state")
    return f"{text}, of which these {shown} cost most" if shown < total else text


def _number_format(explained: Explained) -> str:
    """Show four digits of the largest regret, and at least two decimals."""
    largest = max(each.regret for each in explained.values())
    return f".{min(8, max(2, 3 - math.floor(math.log10(largest or 1))))}f"
