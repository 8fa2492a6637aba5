"""Play the demonstrators of the MiniGrid datasets. Unlike an agent, they see the whole layout."""

from functools import cache, lru_cache

import numpy as np

from simudice_bench.envs.collected import Collected, exact_return
from simudice_bench.envs.minigrid.tasks import minigrid_task, reset_seeds
from simudice_bench.mdp.sampling import sample_episodes
from simudice_bench.mdp.table import Table

# Left, right, forward, pick up, drop, toggle, done: it mostly walks on, whatever is ahead.
HABIT = np.array([0.15, 0.15, 0.45, 0.1, 0.025, 0.1, 0.025])
# A demonstrator's skill is its chance, at each step, of a move on a shortest path. Otherwise it
# follows the habit. Each episode is by one of its behaviour's demonstrators, taken at random.
SKILLS = {"good": (0.8,), "poor": (0.25,), "mixed": (0.8, 0.0, 0.0, 0.0, 0.0)}


def collect(name: str, behavior: str, episodes: int, rng: np.random.Generator) -> Collected:
    """Collect episodes on the training layouts, as the numbers of what the agent sees."""
    task = minigrid_task(name)
    table, seen_as = task.logged_in.table, task.logged_in.seen_as
    steps = sample_episodes(table, _demonstrators(table, behavior), task.horizon, episodes, rng)
    firsts = steps.states[steps.episode_lengths.cumsum() - steps.episode_lengths]
    seeds = reset_seeds(name, held_out=False)[np.flatnonzero(table.start).searchsorted(firsts)]
    seen = steps._replace(states=seen_as[steps.states], next_states=seen_as[steps.next_states])
    return Collected(task, seen, _held_out_return(name, behavior), None, seeds, task.features)


@cache
def _held_out_return(name: str, behavior: str) -> float:
    """Score the demonstrators on the layouts where an agent's improvement on them is measured."""
    task = minigrid_task(name)
    policies = _demonstrators(task.table, behavior)
    return float(np.mean([exact_return(task, policy) for policy in policies]))


def _demonstrators(table: Table, behavior: str) -> np.ndarray:
    """Return (demonstrators, hidden, A) probabilities."""
    skills = np.array(SKILLS[behavior])[:, None, None]
    policies = skills * _shortest_moves(table)
    policies += (1 - skills) * HABIT
    return policies


@lru_cache(maxsize=6)
def _shortest_moves(table: Table) -> np.ndarray:
    """Return (hidden, A) even odds on the moves that start a shortest path to the reward.

    Whole numbers of steps decide the ties, so they are the same on every machine.
    """
    n = table.n_states  # also stands for "no path"
    # Two more states follow the table's: one after a success, and one after a failure.
    targets = np.where(table.terminated, n + (table.rewards == 0), table.next_states)
    targets = np.ascontiguousarray(targets.reshape(n, table.n_actions).T)
    steps = np.full(n + 2, n, np.int32)
    steps[n] = 0
    while True:
        after = steps[targets]
        nearest = after.min(axis=0)
        shorter = np.minimum(nearest + 1, n)
        if np.array_equal(shorter, steps[:n]):
            best = np.ascontiguousarray((after == nearest).T)
            return best / best.sum(axis=1, keepdims=True)
        steps[:n] = shorter
