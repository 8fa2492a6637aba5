"""Make an environment from arrays of transitions and rewards."""

from typing import Any

import numpy as np

from simudice_bench.envs.environments import HORIZON
from simudice_bench.envs.stacks import Stack, as_numbers, read_stack
from simudice_bench.envs.table_env import TableEnv
from simudice_bench.errors import BenchError, check_choice, check_integer, check_number
from simudice_bench.limits import MAX_HORIZON, MAX_PAIRS
from simudice_bench.mdp.table import table_from_outcomes
from simudice_bench.mdp.table_checks import first_fault, is_distribution, is_one
from simudice_bench.mdp.task import Task

LAYOUTS = {"sas": "(states, actions, next states)", "ass": "(actions, states, next states)"}


def env_from_arrays(
    transitions: Any,
    rewards: Any,
    start: Any,
    terminal: Any = None,
    reward_noise: float = 0.0,
    horizon: int = HORIZON,
    layout: str = "sas",
) -> TableEnv:
    """Make a Gymnasium environment for any tabular MDP. The arrays are copied, never made dense.

    `transitions` is (S, A, S) probabilities, or (A, S, S) with `layout="ass"`: one array, a list of
    SciPy sparse matrices, or those stacked into one. `rewards` is (S, A), or like `transitions`.
    `start` is (S,) probabilities or one state. Entering a `terminal` state (a list of states, or an
    (S,) mask) ends an episode, so that state's own rows are ignored and may be all zeros.
    `reward_noise` is the standard deviation of Gaussian noise on every reward.
    """
    check_choice("layout", layout, LAYOUTS)
    horizon = check_integer("horizon", horizon, 1, MAX_HORIZON)
    reward_noise = check_number("reward_noise", reward_noise, 0)
    stack = read_stack("transitions", transitions, layout)
    n_states, n_actions = _sizes(stack, layout)
    is_terminal = _terminal_mask(terminal, n_states)

    first, second, next_states, chances = stack.entries()
    states, actions = (first, second) if layout == "sas" else (second, first)
    paid = _rewards(rewards, stack, layout, (first, second, next_states))
    live, ends = ~is_terminal[states], np.flatnonzero(is_terminal.repeat(n_actions))
    # A terminal state's only outcome is to stay, for nothing.
    pairs = np.concatenate([(states * n_actions + actions)[live], ends])
    targets = np.concatenate([next_states[live], ends // n_actions])
    probabilities = np.concatenate([chances[live], np.ones(len(ends))])
    paid = np.concatenate([paid[live], np.zeros(len(ends))])

    if found := first_fault(n_states, n_actions, pairs, targets, probabilities, paid):
        state, action, fault = found
        advice = _advice(stack, layout, is_terminal, state) if "sum to" in fault else ""
        raise BenchError(f"The row of state {state}, action {action} {fault}.{advice}")
    outcomes = pairs, targets, probabilities, paid, is_terminal[targets]
    table = table_from_outcomes(n_actions, _start(start, n_states), *outcomes, reward_noise)
    return TableEnv(Task("ArrayMDP", table, horizon, goals=None))


def _other(layout: str) -> str:
    return "ass" if layout == "sas" else "sas"


def _sizes(stack: Stack, layout: str) -> tuple[int, int]:
    first, second, last = stack.shape
    n_states, n_actions = (first, second) if layout == "sas" else (second, first)
    if n_states != last:
        fix = "Move the next state to the last axis, with `transpose`."
        if n_actions == last:
            fix = f'Its shape fits layout="{_other(layout)}".'
        raise BenchError(
            f'With layout="{layout}", transitions must be {LAYOUTS[layout]}, not {stack.shape}. '
            + fix
        )
    check_integer("States x actions", n_states * n_actions, 1, MAX_PAIRS)
    return n_states, n_actions


def _advice(stack: Stack, layout: str, is_terminal: np.ndarray, state: int) -> str:
    """Say how rows that do not sum to 1 could have been meant."""
    first, second, last, chances = stack.entries()
    n_states = len(is_terminal)
    sums = np.bincount(first * stack.shape[1] + second, chances, stack.shape[0] * stack.shape[1])
    by_state = {"sas": sums.reshape(n_states, -1), "ass": sums.reshape(-1, n_states).T}
    if is_one(by_state[_other(layout)][~is_terminal]).all():
        return f' The rows would fit layout="{_other(layout)}".'
    for axis, rows in ((0, second), (1, first)):
        totals = np.bincount(rows * n_states + last, chances)
        if stack.shape[axis] == n_states and totals.any() and is_one(totals[totals != 0]).all():
            return f" Axis {axis} does sum to 1: move the next state to the last, with `transpose`."
    if not by_state[layout][state].any():
        return f" If episodes end in state {state}, list it in `terminal`."
    return " Every action needs probabilities that sum to 1, in every state that is not terminal."


def _rewards(rewards: Any, transitions: Stack, layout: str, places: tuple) -> np.ndarray:
    """Return the reward of each entry of `transitions`."""
    sizes = _sizes(transitions, layout)
    given = as_numbers("rewards", rewards)
    if getattr(given, "shape", None) == sizes:
        dense = given if isinstance(given, np.ndarray) else given.toarray()
        return (dense if layout == "sas" else dense.T)[places[:2]].astype(np.float64)
    expected = f"rewards must be (states, actions) = {sizes}, or {transitions.shape} as transitions"
    try:
        stack = read_stack("rewards", given, layout)
    except BenchError as error:
        raise BenchError(f"{expected}. {error}") from error
    if stack.shape != transitions.shape:
        raise BenchError(f"{expected}, not {getattr(given, 'shape', stack.shape)}.")
    return stack.at(*places)


def _terminal_mask(terminal: Any, n_states: int) -> np.ndarray:
    listed = () if terminal is None else terminal
    given = np.atleast_1d(as_numbers("terminal", [*listed] if isinstance(listed, set) else listed))
    check_integer("The size of terminal", given.size, 0, MAX_PAIRS)
    if given.shape == (n_states,) and np.isin(given, (0, 1)).all():
        return given == 1
    if given.ndim > 1 or given.dtype == bool or not np.isin(given, np.arange(n_states)).all():
        raise BenchError(
            f"terminal must list states from 0 to {n_states - 1}, or be {n_states} booleans."
        )
    return np.isin(np.arange(n_states), given)


def _start(start: Any, n_states: int) -> np.ndarray:
    given = as_numbers("start", start)
    if getattr(given, "shape", None) == () and given.dtype.kind in "iu":
        given = np.arange(n_states) == given
    if not (
        isinstance(given, np.ndarray)
        and given.shape == (n_states,)
        and is_distribution(chances := given.astype(np.float64))
    ):
        raise BenchError(
            f"start must be {n_states} probabilities that sum to 1, or a state from 0 to "
            f"{n_states - 1}."
        )
    return chances / chances.sum()
