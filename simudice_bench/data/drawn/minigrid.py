"""The MiniGrid suites: a seed draws episodes on the training layouts; the held-out ones score."""

from functools import cache

import numpy as np

from simudice_bench.data.drawn.source import DrawnSource
from simudice_bench.data.suites import id_parts
from simudice_bench.envs.minigrid.behaviors import demonstrators
from simudice_bench.envs.minigrid.catalogue import HORIZON
from simudice_bench.envs.minigrid.tasks import minigrid_task, reset_seeds
from simudice_bench.envs.worlds.behaviors import Log
from simudice_bench.mdp.dynamic_programming import policy_metrics
from simudice_bench.mdp.sampling import sample_episodes

EPISODES = 1_000


def open_source(dataset_id: str) -> DrawnSource:
    features = minigrid_task(id_parts(dataset_id)[0]).features
    return DrawnSource(dataset_id, HORIZON, EPISODES, _collect, features)


def _collect(dataset_id: str, episodes: int, rng: np.random.Generator) -> Log:
    name, behavior = id_parts(dataset_id)
    task = minigrid_task(name)
    training = task.logged_in
    assert training.observations is not None
    policies = demonstrators(training.table, behavior)
    steps = sample_episodes(training.table, policies, HORIZON, episodes, rng)
    firsts = steps.states[steps.episode_lengths.cumsum() - steps.episode_lengths]
    starts = np.flatnonzero(training.table.start)
    seeds = reset_seeds(name, held_out=False)[starts.searchsorted(firsts)]
    seen = steps._replace(
        states=training.observations[steps.states],
        next_states=training.observations[steps.next_states],
    )
    return Log(task, seen, _held_out_return(name, behavior), reset_seeds=seeds)


@cache
def _held_out_return(name: str, behavior: str) -> float:
    """The demonstrators' own, on the layouts where an agent's improvement on them is measured."""
    table = minigrid_task(name).table
    policies = demonstrators(table, behavior)
    return float(np.mean([policy_metrics(table, each, HORIZON)[0] for each in policies]))
