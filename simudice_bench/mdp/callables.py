"""The table of a policy that is given as a function."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from simudice_bench.errors import BenchError, check_integer
from simudice_bench.limits import MAX_PAIRS
from simudice_bench.mdp.pandas_order import in_label_order
from simudice_bench.mdp.policy import ROW_SUM_TOLERANCE, as_policy

BATCH = 4_096
# Every state is asked again, to catch a function that samples: this often, if time allows.
MIN_REPEATS, MIN_ANSWERS, MAX_SECONDS = 30, 5_000, 2.0


def policy_from_callable(
    act: Callable[[Any], Any],
    n_states: int,
    n_actions: int,
    *,
    one_hot: bool = False,
    features: np.ndarray | None = None,
) -> np.ndarray:
    """Make the (S, A) table of `act(observation)`, which returns an action or (A,) probabilities.

    The observation is a state's number or, if `one_hot`, an (S,) float32 vector. With (S, ...)
    `features`, `act` takes a batch of their rows and returns an answer for each. A stochastic
    policy must return its probabilities: a function whose answers vary is refused.
    """
    check_integer("n_states", n_states, 1)
    check_integer("n_actions", n_actions, 1)
    check_integer("States x actions", n_states * n_actions, 1, MAX_PAIRS)
    ask: Callable[[], Any]
    if features is None:
        ask = partial(_one_by_one, act, n_states, one_hot)
    elif one_hot or len(features) != n_states:
        raise BenchError(f"features needs a row for each of the {n_states} states, and no one_hot.")
    else:
        ask = partial(_in_batches, act, features)
    policy = as_policy(ask(), n_states, n_actions)
    deadline = time.monotonic() + MAX_SECONDS
    for _ in range(max(MIN_REPEATS, MIN_ANSWERS // n_states)):
        gaps = np.abs(as_policy(ask(), n_states, n_actions) - policy).max(axis=1)
        if gaps.max() > ROW_SUM_TOLERANCE:
            raise BenchError(
                f"The function gave two different answers for state {gaps.argmax()}, so it samples "
                "at random, and one draw is not the policy. Return the probabilities of the "
                "actions, or make it deterministic (for a network, switch dropout off)."
            )
        if time.monotonic() > deadline:
            break
    return policy


def _one_by_one(act: Callable[[Any], Any], n_states: int, one_hot: bool) -> list:
    answers = []
    for state in range(n_states):
        observation = np.eye(1, n_states, state, dtype=np.float32)[0] if one_hot else state
        answers.append(np.squeeze(np.array(in_label_order(act(observation), "an answer"))))
    return answers


def _in_batches(act: Callable[[Any], Any], features: np.ndarray) -> np.ndarray:
    answers = []
    for first in range(0, len(features), BATCH):
        batch = np.array(features[first : first + BATCH])
        answer = np.asarray(act(batch)).copy()
        if answer.shape[:1] != (len(batch),):
            raise BenchError(
                f"The function returned shape {answer.shape} for {len(batch)} observations. "
                "Return an action, or a row of probabilities, for each."
            )
        answers.append(answer)
    return np.concatenate(answers)
