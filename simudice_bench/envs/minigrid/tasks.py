"""The frozen MiniGrid tables as tasks: held-out layouts to score on, and training ones to log."""

from functools import cache

import numpy as np

from simudice_bench.envs.minigrid.catalogue import HORIZON, MINIGRID_TASKS, REWARD_DECAY, table_file
from simudice_bench.envs.minigrid.layouts import GOAL, RUNNING, Layouts
from simudice_bench.errors import BenchError
from simudice_bench.mdp.table import Table
from simudice_bench.mdp.task import Task
from simudice_bench.seeding import stream

HELD_OUT = 4  # one layout in this many


@cache
def frozen_layouts(name: str) -> Layouts:
    layouts = Layouts.read(table_file(name))
    if not layouts.checksum.startswith(MINIGRID_TASKS[name].checksum):
        raise BenchError(
            f"The packaged table of {name} does not match its checksum. Reinstall simudice-bench."
        )
    return layouts


@cache
def minigrid_task(name: str) -> Task:
    """The held-out layouts. Its `training` is the rest, with the same numbers and features."""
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
    """The seed with which the real environment gives each start, in the order of the states."""
    layouts = frozen_layouts(name)
    return layouts.reset_seeds[_held_out(name)[layouts.starts] == held_out].astype(np.int64)


def _shuffled(n: int, *name: str) -> np.ndarray:
    return stream(*name).random(n).argsort(kind="stable")


def _held_out(name: str) -> np.ndarray:
    """(hidden,) whether a state's layout is held out."""
    layout_of = frozen_layouts(name).layouts
    n = int(layout_of[-1]) + 1
    return (_shuffled(n, name, "layouts") < n // HELD_OUT)[layout_of]


def _table(layouts: Layouts, states: np.ndarray) -> Table:
    """Of the whole layouts that `states` marks. Each is as likely, and so is each start in it."""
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
