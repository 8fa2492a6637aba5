"""Make a dataset from a recipe: train a behaviour, and log its episodes."""

from dataclasses import asdict, dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from simudice_bench.data.behavior import EPSILON, train_behavior
from simudice_bench.data.dataset import Dataset
from simudice_bench.data.env_spec import describe_env
from simudice_bench.data.episode import Episode
from simudice_bench.data.origin import Origin
from simudice_bench.data.suites import STANDARD_OPTIONS
from simudice_bench.envs.collected import Collected, follow
from simudice_bench.envs.environments import EnvLike, env_spaces, make_env
from simudice_bench.envs.reading import steps_by_its_table
from simudice_bench.envs.stepping import Played, play
from simudice_bench.envs.tasks import make_task
from simudice_bench.errors import BenchError, check_choice, check_integer, check_number
from simudice_bench.limits import MAX_EPISODES, MAX_PLANNING_STEPS, MAX_STEPS
from simudice_bench.mdp.policy import as_policy, greedy_policy, with_exploration
from simudice_bench.mdp.task import Task
from simudice_bench.seeding import array_checksum, stream

FORECAST_FROM = 100_000  # steps; enough to tell that the rest would pass the limit


@dataclass(frozen=True)
class Recipe:
    """These are the options of `collect_dataset` and `generate_dataset`."""

    epsilon: float | None = None  # of uniform actions: 0.1 if the behaviour is learned, else 0
    episodes: int = 1_000
    seed: int = 0
    horizon: int | None = None
    training_episodes: int = 10_000
    planning_steps: int = 0  # Above 0, Dyna-Q trains the behaviour in place of Q-learning.
    stop_at_score: float | None = None

    def __post_init__(self) -> None:
        # They become plain Python numbers, since a NumPy scalar corrupts Minari's metadata.
        given = vars(self)
        for name, low, high in (
            ("episodes", 1, MAX_EPISODES),
            ("seed", 0, None),
            ("training_episodes", 0, 100 * MAX_EPISODES),
            ("planning_steps", 0, MAX_PLANNING_STEPS),
        ):
            given[name] = check_integer(name, given[name], low, high)
        for name, high in (("epsilon", 1), ("stop_at_score", 100)):
            if given[name] is not None:
                given[name] = check_number(name, given[name], 0, high)

    def train(self, task: Task) -> np.ndarray:
        return train_behavior(
            task, self.training_episodes, self.planning_steps, self.seed, self.stop_at_score
        )


def generate_dataset(
    dataset_id: str, env: EnvLike, *, overwrite: bool = False, **options: Any
) -> Dataset:
    """Collect episodes as `collect_dataset` does, with its options, and store them under an id."""
    from simudice_bench.data.saving import check_id_is_free  # Minari is slow to import.

    check_id_is_free(dataset_id, overwrite)
    return collect_dataset(env, **options).save(dataset_id, overwrite=overwrite)


def collect_dataset(env: EnvLike, *, behavior: Any = None, **options: Any) -> Dataset:
    """Collect episodes in memory by stepping `env`. `options` are the fields of `Recipe`.

    `behavior` is a policy to follow in place of a learned one.
    """
    for name in options:
        check_choice("option", name, ["behavior", *asdict(Recipe())])
    recipe = Recipe(**options)
    if behavior is not None and (recipe.planning_steps or recipe.stop_at_score is not None):
        raise BenchError("A given behavior is not trained. Drop planning_steps and stop_at_score.")
    real = make_env(env)
    task = make_task(env, recipe.horizon)
    if task.observations is not None:
        raise BenchError(
            f"Collecting needs the true states, and {task.name} hides them. Load its dataset with "
            "another seed for more episodes."
        )
    if steps_by_its_table(real) and not task.table.terminated.any():  # known before any training
        check_integer("The number of steps", recipe.episodes * task.horizon, 0, MAX_STEPS)
    shape = task.table.n_states, task.table.n_actions
    usual_epsilon = EPSILON if behavior is None else 0.0
    epsilon = usual_epsilon if recipe.epsilon is None else recipe.epsilon
    recipe = replace(recipe, epsilon=epsilon, horizon=task.horizon)
    if behavior is None:
        q = recipe.train(task)
        policy = greedy_policy(q, epsilon)
    else:
        q, policy = None, with_exploration(as_policy(behavior, *shape, task.horizon), epsilon)
        recipe = replace(recipe, training_episodes=0)

    rng = collection_stream(recipe.seed, policy)
    reset_seeds, n_steps = [], 0

    def logged(played: Played) -> Episode:
        nonlocal n_steps
        reset_seeds.append(played.reset_seed)
        n_steps += len(played.actions)
        if n_steps > FORECAST_FROM and len(reset_seeds) >= 10:
            forecast = n_steps * recipe.episodes // len(reset_seeds)
            check_integer("The likely number of steps", forecast, 0, MAX_STEPS)
        return as_episode(played)

    episodes = map(logged, islice(play(real, policy, task.horizon, rng), recipe.episodes))
    data = Dataset.from_episodes(episodes, *shape, task.horizon)
    states, actions = env_spaces(real)
    origin = Origin(
        env_spec=describe_env(real, task),
        table_checksum=task.table.checksum,
        recipe=asdict(recipe),
        behavior=policy if policy.ndim == 2 else None,
        behavior_q=q,
        reset_seeds=np.array(reset_seeds),
        first_state=int(states.start),
        first_action=int(actions.start),
        task=task,
    )
    return data.altered(origin=origin)


def collect_fresh(env: str, kind: str, episodes: int, rng: np.random.Generator) -> Collected:
    """Follow a standard recipe with a new seed, sampling from the table in place of stepping."""
    task, options = make_task(env), STANDARD_OPTIONS[kind]
    q = Recipe(**options, seed=int(rng.random() * 2**53)).train(task)
    return follow(task, greedy_policy(q, options["epsilon"]), episodes, rng)


def collection_stream(seed: int, policy: np.ndarray) -> np.random.Generator:
    """Datasets that share a seed but not a behaviour get independent episodes."""
    return stream("collect", seed, array_checksum(policy.round(9)))


def as_episode(played: Played) -> Episode:
    terminated, truncated = np.zeros((2, len(played.actions)), dtype=bool)
    terminated[-1], truncated[-1] = played.terminated, played.truncated
    return Episode(played.observations, played.actions, played.rewards, terminated, truncated)
