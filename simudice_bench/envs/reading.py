"""Reading the table out of a Gymnasium environment."""

from itertools import chain
from typing import Any

import gymnasium as gym
import numpy as np

from simudice_bench.envs.environments import env_name, env_spaces, wrappers
from simudice_bench.envs.table_env import TableEnv
from simudice_bench.errors import BenchError
from simudice_bench.mdp.table import Table

# These override `step` or `reset` but pass observations, actions and rewards through.
TRANSPARENT_WRAPPERS = (
    gym.wrappers.TimeLimit,
    gym.wrappers.OrderEnforcing,
    gym.wrappers.PassiveEnvChecker,
    gym.wrappers.RecordEpisodeStatistics,
    gym.wrappers.RecordVideo,
    gym.wrappers.RenderCollection,
    gym.wrappers.HumanRendering,
)
PROBABILITY_TOLERANCE = 1e-6


def refusal(env: gym.Env, cause: str) -> BenchError:
    return BenchError(
        f"{env_name(env)} cannot be scored exactly: {cause}. "
        "Estimate the score by sampling, with simudice_bench.rollout(policy, env)."
    )


def read_table(env: gym.Env) -> Table:
    """The table in `env.unwrapped.P`, with states and actions numbered from 0."""
    _refuse_known_departures(env)
    if isinstance(env.unwrapped, TableEnv):
        return env.unwrapped.task.table
    states, actions = env_spaces(env)
    n_states, n_actions, first_state = int(states.n), int(actions.n), int(states.start)
    core: Any = env.unwrapped
    if not hasattr(core, "P") or not hasattr(core, "initial_state_distrib"):
        raise refusal(env, "it needs a table `P` and a start distribution `initial_state_distrib`")
    action_values = range(int(actions.start), int(actions.start) + n_actions)
    try:
        rows = [
            core.P[s][a] for s in range(first_state, first_state + n_states) for a in action_values
        ]
        lengths = np.fromiter(map(len, rows), np.int64)
        numbers = np.fromiter(chain.from_iterable(chain.from_iterable(rows)), np.float64)
        probabilities, next_states, rewards, terminated = numbers.reshape(lengths.sum(), 4).T
        start = np.array(core.initial_state_distrib, dtype=np.float64).reshape(n_states)
    except (LookupError, TypeError, ValueError) as error:
        raise refusal(
            env,
            "`P[state][action]` must list (probability, next state, reward, terminated) for every "
            f"pair, and `initial_state_distrib` a probability for every state ({error!r})",
        ) from error
    pairs = np.repeat(np.arange(len(rows)), lengths)
    next_states = next_states - first_state
    sums = np.bincount(pairs, probabilities, minlength=len(rows))
    known_state = (next_states >= 0) & (next_states < n_states) & (next_states % 1 == 0)
    faults = {
        "has probabilities that do not sum to 1": np.flatnonzero(~_is_one(sums)),
        "has a negative probability": pairs[probabilities < 0],
        "leads to a state outside the observation space": pairs[~known_state],
        "has a reward that is not finite": pairs[~np.isfinite(rewards)],
    }
    for fault, culprits in faults.items():
        if len(culprits):
            state, action = divmod(int(culprits[0]), n_actions)
            raise refusal(env, f"P[{state + first_state}][{action_values[action]}] {fault}")
    if not _is_one(start.sum()) or start.min() < 0:
        raise refusal(env, "`initial_state_distrib` is not a probability distribution")

    # Sorted and merged, so that equal dynamics give equal arrays however `P` lists them.
    outcomes = np.stack([rewards + 0.0, terminated != 0, next_states, pairs])
    order = np.lexsort(outcomes)
    order = order[probabilities[order] > 0]
    firsts = np.flatnonzero(np.diff(outcomes[:, order], prepend=np.nan).any(axis=0))
    kept = order[firsts]
    return Table(
        n_states=n_states,
        n_actions=n_actions,
        start=start / start.sum(),
        offsets=np.searchsorted(pairs[kept], np.arange(len(rows) + 1)),
        next_states=next_states[kept].astype(np.int64),
        probabilities=np.add.reduceat(probabilities[order], firsts) / sums[pairs[kept]],
        rewards=outcomes[0, kept],
        terminated=terminated[kept] != 0,
    )


def _is_one(total: np.ndarray) -> np.ndarray:
    return np.abs(total - 1) <= PROBABILITY_TOLERANCE


def _refuse_known_departures(env: gym.Env) -> None:
    for wrapper in wrappers(env):
        kind = type(wrapper)
        passive = kind.step is gym.Wrapper.step and kind.reset is gym.Wrapper.reset
        if kind not in TRANSPARENT_WRAPPERS and not passive:
            raise refusal(env, f"the wrapper {kind.__name__} can change what its table describes")
    if getattr(env.unwrapped, "fickle_passenger", False):
        raise refusal(env, "a fickle passenger changes destination, which the table leaves out")
