"""Load the frozen MiniGrid tables as tasks: held-out layouts to score on, training ones to log."""

from functools import cache
from typing import NamedTuple

import numpy as np

from simudice_bench.errors import BenchError
from simudice_bench.files import shipped
from simudice_bench.mdp.table import Table
from simudice_bench.mdp.task import Task
from simudice_bench.seeding import array_checksum, stream

HORIZON = 100  # MiniGrid's `max_steps`
REWARD_DECAY = 0.9 / HORIZON  # Success on step t pays 1 - 0.9 t / max_steps.
HELD_OUT = 4  # one layout in this many
RUNNING, FAILED, GOAL = range(3)
CHECKSUMS = {  # How each table's checksum starts; datasets/minigrid/build.py makes the tables.
    "minigrid-doorkey": "7faa138f88d06f79",
    "minigrid-lava": "08e2005929be4159",
    "minigrid-unlock": "a921779167cc846d",
    "minigrid-doorkey7": "b50b0ae6bd901e68",
    "minigrid-lava1": "bc22c7e599130222",
}


class Layouts(NamedTuple):
    """A hidden state is a layout, with the agent, the items and the doors in it."""

    views: np.ndarray  # (observations, 7, 7, 3) each distinct observation once
    observations: np.ndarray  # (hidden,) the row of `views` that the agent sees
    layouts: np.ndarray  # (hidden,)
    endings: np.ndarray  # (hidden,) RUNNING, or how an episode that enters the state ends
    moves: np.ndarray  # (hidden, A) the next state's number less this one's, which packs well
    starts: np.ndarray  # (starts,) hidden states
    reset_seeds: np.ndarray  # (starts,) with which the real environment starts in each


@cache
def frozen_layouts(name: str) -> Layouts:
    with np.load(shipped("datasets") / f"{name.replace('-', '/')}.npz") as arrays:
        layouts = Layouts(**arrays)
    if not array_checksum(*layouts).startswith(CHECKSUMS[name]):
        raise BenchError(
            f"The packaged table of {name} does not match its checksum. Reinstall simudice-bench."
        )
    return layouts


@cache
def minigrid_task(name: str) -> Task:
    """Load the held-out layouts. `training` has the rest, with the same numbers and features."""
    layouts = frozen_layouts(name)
    # The search numbers views layout by layout, which would tell an agent where each belongs.
    order = _shuffled(len(layouts.views), name, "views")
    features, observations = layouts.views[order], order.argsort()[layouts.observations]
    features.flags.writeable = False

    def task(title: str, states: np.ndarray, training: Task | None) -> Task:
        goals = layouts.endings[states] == GOAL
        table = _table(layouts, states)
        return Task(title, table, HORIZON, goals, observations[states], features, training)

    held_out = _held_out(name)
    return task(name, held_out, task(f"{name} (training layouts)", ~held_out, None))


def reset_seeds(name: str, *, held_out: bool) -> np.ndarray:
    """Return the real environment's seed for each start, in the order of the states."""
    layouts = frozen_layouts(name)
    return layouts.reset_seeds[_held_out(name)[layouts.starts] == held_out].astype(np.int64)


def _shuffled(n: int, *name: str) -> np.ndarray:
    return stream(*name).random(n).argsort(kind="stable")


def _held_out(name: str) -> np.ndarray:
    """Return (hidden,) whether a state's layout is held out."""
    layout_of = frozen_layouts(name).layouts
    n = int(layout_of[-1]) + 1
    return (_shuffled(n, name, "layouts") < n // HELD_OUT)[layout_of]


def _table(layouts: Layouts, states: np.ndarray) -> Table:
    """Tabulate the layouts that `states` marks. Each is as likely, and so is each start in it."""
    start = np.zeros(len(states))
    layout_of_start = layouts.layouts[layouts.starts]
    start[layouts.starts] = 1 / np.bincount(layout_of_start)[layout_of_start]
    start = start[states] / len(np.unique(layout_of_start[states[layouts.starts]]))
    moves, endings = layouts.moves[states], layouts.endings[states]
    next_states = np.arange(len(moves))[:, None] + moves
    succeeds = (endings[next_states] == GOAL) & (endings == RUNNING)[:, None]
    return Table(
        n_states=len(moves),
        n_actions=moves.shape[1],
        start=start,
        offsets=np.arange(moves.size + 1),
        next_states=next_states.ravel(),
        probabilities=np.ones(moves.size),
        rewards=succeeds.ravel().astype(np.float64),
        terminated=endings[next_states].ravel() != RUNNING,
        reward_decay=REWARD_DECAY,
    )
