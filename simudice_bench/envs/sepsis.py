"""Load ICU-Sepsis (Choudhary, Gupta and Thomas, 2024) from our table, and log episodes in it."""

import zlib
from functools import cache
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np

from simudice_bench.envs.collected import Collected, exact_return
from simudice_bench.errors import BenchError
from simudice_bench.files import shipped
from simudice_bench.mdp.policy import with_exploration
from simudice_bench.mdp.sampling import sample_episodes
from simudice_bench.mdp.table import Table
from simudice_bench.mdp.task import Task

HORIZON = 100
DEATH, SURVIVAL = 713, 714  # these and the state after them end an episode


class Sepsis(NamedTuple):
    task: Task
    features: np.ndarray  # (S, 47)
    clinicians: np.ndarray  # (S, A) probabilities, as is the next
    optimal: np.ndarray


def collect(_: str, behavior: str, episodes: int, rng: np.random.Generator) -> Collected:
    sepsis, (policy, survival) = load_sepsis(), _behavior(behavior)
    steps = sample_episodes(sepsis.task.table, policy, HORIZON, episodes, rng)
    return Collected(sepsis.task, steps, survival, policy, features=sepsis.features)


@cache
def _behavior(name: str) -> tuple[np.ndarray, float]:
    task, _, clinicians, optimal = load_sepsis()
    policy = {
        "clinicians": clinicians.copy(),
        "noisy": with_exploration(clinicians, 0.3),
        # With much more, the most frequent action would be the optimal one everywhere.
        "better": 0.8 * clinicians + 0.2 * optimal,
    }[name]
    return policy, exact_return(task, policy)


@cache
def load_sepsis() -> Sepsis:
    try:
        with np.load(shipped("datasets") / "sepsis/table.npz") as file:
            arrays = dict(file)
    except (OSError, EOFError, ValueError, BadZipFile, zlib.error) as error:
        raise BenchError(
            f"The packaged table of ICU-Sepsis cannot be read ({error}). Reinstall simudice-bench."
        ) from error
    table = expand(arrays)
    task = Task("sepsis", table, HORIZON, goals=np.arange(table.n_states) == SURVIVAL)
    clinicians = arrays["clinicians"]
    clinicians[DEATH:] = 1 / table.n_actions  # the original has zeros, as nobody acts there
    return Sepsis(task, arrays["features"], clinicians, np.eye(table.n_actions)[arrays["optimal"]])


def expand(arrays: dict[str, np.ndarray]) -> Table:
    """Only admissible pairs are stored. Any other has the mean of its state's admissible rows."""
    admissible = arrays["admissible"]
    n_states, n_actions = admissible.shape
    owners = np.repeat(admissible.nonzero()[0], arrays["lengths"])
    sums = np.bincount(
        owners * n_states + arrays["next_states"], arrays["probabilities"], n_states * n_states
    )
    means = sums.reshape(n_states, n_states) / np.maximum(admissible.sum(axis=1), 1)[:, None]
    means[DEATH:, DEATH:] = np.eye(n_states - DEATH)

    # The distinct rows are the stored ones and then the means. Each pair copies one of them.
    lengths = np.concatenate((arrays["lengths"], np.count_nonzero(means, axis=1)))
    stored = admissible.cumsum().reshape(admissible.shape) - 1
    rows = np.where(admissible, stored, admissible.sum() + np.arange(n_states)[:, None]).ravel()
    offsets = np.append(0, lengths[rows].cumsum())
    shifts = (lengths.cumsum() - lengths)[rows] - offsets[:-1]
    entries = np.arange(offsets[-1]) + np.repeat(shifts, lengths[rows])
    next_states = np.concatenate((arrays["next_states"], means.nonzero()[1]))[entries]
    probabilities = np.concatenate((arrays["probabilities"], means[means > 0]))[entries]
    rewards = (next_states == SURVIVAL) * 1.0
    rewards[offsets[DEATH * n_actions] :] = 0
    columns = next_states, probabilities, rewards, next_states >= DEATH
    return Table(n_states, n_actions, arrays["start"], offsets, *columns)
