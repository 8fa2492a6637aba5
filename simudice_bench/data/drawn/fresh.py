"""Fresh collections: a seed trains its own behaviour by a standard recipe, and logs episodes."""

import numpy as np

from simudice_bench.data.behavior import train_behavior
from simudice_bench.data.drawn.source import DrawnSource
from simudice_bench.data.recipe import Recipe
from simudice_bench.data.suites import standard_recipe
from simudice_bench.envs.tasks import make_task
from simudice_bench.envs.worlds.behaviors import Log, follow
from simudice_bench.mdp.policy import greedy_policy


def open_source(dataset_id: str) -> DrawnSource:
    env, options = standard_recipe(dataset_id)
    return DrawnSource(dataset_id, make_task(env).horizon, Recipe(**options).episodes, _collect)


def _collect(dataset_id: str, episodes: int, rng: np.random.Generator) -> Log:
    env, options = standard_recipe(dataset_id)
    task, recipe = make_task(env), Recipe(**options, seed=int(rng.random() * 2**53))
    q = train_behavior(
        task, recipe.training_episodes, recipe.planning_steps, recipe.seed, recipe.stop_at_score
    )
    return follow(task, greedy_policy(q, options["epsilon"]), episodes, rng)
