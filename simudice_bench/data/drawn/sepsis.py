"""The `sepsis` suite: the model and the behaviours are fixed, and a seed draws the episodes."""

from functools import cache

import numpy as np

from simudice_bench.data.drawn.source import DrawnSource
from simudice_bench.data.suites import id_parts
from simudice_bench.envs.sepsis import HORIZON, load_sepsis
from simudice_bench.envs.worlds.behaviors import Log
from simudice_bench.mdp.dynamic_programming import policy_metrics
from simudice_bench.mdp.policy import with_exploration
from simudice_bench.mdp.sampling import sample_episodes

EPISODES = 100_000


def open_source(dataset_id: str) -> DrawnSource:
    return DrawnSource(dataset_id, HORIZON, EPISODES, _collect, load_sepsis().features)


def _collect(dataset_id: str, episodes: int, rng: np.random.Generator) -> Log:
    task, (policy, survival) = load_sepsis().task, _behavior(id_parts(dataset_id)[1])
    steps = sample_episodes(task.table, policy, HORIZON, episodes, rng)
    return Log(task, steps, survival, policy.copy())


@cache
def _behavior(name: str) -> tuple[np.ndarray, float]:
    task, _, clinicians, optimal = load_sepsis()
    policy = {
        "clinicians": clinicians,
        "noisy": with_exploration(clinicians, 0.3),
        # With much more, the most frequent action would be the optimal one everywhere.
        "better": 0.8 * clinicians + 0.2 * optimal,
    }[name]
    return policy, policy_metrics(task.table, policy, HORIZON)[0]
