"""How a dataset is made, and making it in memory."""

from dataclasses import asdict, dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from simudice_bench.data.behavior import EPSILON, train_behavior
from simudice_bench.data.dataset import Dataset
from simudice_bench.data.env_spec import describe_env
from simudice_bench.data.episode import Episode
from simudice_bench.data.origin import Origin
from simudice_bench.envs.environments import EnvLike, env_spaces, make_env
from simudice_bench.envs.reading import steps_by_its_table
from simudice_bench.envs.stepping import Played, play
from simudice_bench.envs.tasks import make_task
from simudice_bench.errors import BenchError, check_choice, check_integer, check_number
from simudice_bench.limits import MAX_EPISODES, MAX_PLANNING_STEPS, MAX_STEPS
from simudice_bench.mdp.policy import as_policy, greedy_policy, with_exploration
from simudice_bench.seeding import array_checksum, stream

FORECAST_FROM = 100_000  # steps; enough to tell that the rest would pass the limit


@dataclass(frozen=True)
class Recipe:
    epsilon: float | None = None  # 0.1 on a learned behaviour, 0 on a given one
    episodes: int = 1_000
    seed: int = 0
    horizon: int | None = None
    training_episodes: int = 10_000
    planning_steps: int = 0
    stop_at_score: float | None = None

    def __post_init__(self) -> None:
        # Stored as plain Python numbers: a NumPy scalar corrupts Minari's metadata.
        checked: dict[str, Any] = {
            "episodes": check_integer("episodes", self.episodes, 1, MAX_EPISODES),
            "seed": check_integer("seed", self.seed),
            "training_episodes": check_integer(
                "training_episodes", self.training_episodes, 0, 100 * MAX_EPISODES
            ),
            "planning_steps": check_integer(
                "planning_steps", self.planning_steps, 0, MAX_PLANNING_STEPS
            ),
        }
        if self.epsilon is not None:
            checked["epsilon"] = check_number("epsilon", self.epsilon, 0, 1)
        if self.stop_at_score is not None:
            checked["stop_at_score"] = check_number("stop_at_score", self.stop_at_score, 0, 100)
        vars(self).update(checked)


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
    task.check_visible("Collecting", "Load its dataset with another seed for more episodes.")
    if steps_by_its_table(real) and not task.table.terminated.any():  # known before any training
        check_integer("The number of steps", recipe.episodes * task.horizon, 0, MAX_STEPS)
    shape = task.table.n_states, task.table.n_actions
    usual_epsilon = EPSILON if behavior is None else 0.0
    epsilon = usual_epsilon if recipe.epsilon is None else recipe.epsilon
    recipe = replace(recipe, epsilon=epsilon, horizon=task.horizon)
    if behavior is None:
        q = train_behavior(
            task, recipe.training_episodes, recipe.planning_steps, recipe.seed, recipe.stop_at_score
        )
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


def collection_stream(seed: int, policy: np.ndarray) -> np.random.Generator:
    """Datasets that share a seed but not a behaviour get independent episodes."""
    return stream("collect", seed, array_checksum(policy.round(9)))


def as_episode(played: Played) -> Episode:
    terminated, truncated = np.zeros((2, len(played.actions)), dtype=bool)
    terminated[-1], truncated[-1] = played.terminated, played.truncated
    return Episode(played.observations, played.actions, played.rewards, terminated, truncated)
