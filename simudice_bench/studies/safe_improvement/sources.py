"""The two experiments' MDPs, behaviours and logs. All values are discounted and exact."""

from dataclasses import dataclass, replace

import numpy as np

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.draws import Draw
from simudice_bench.data.origin import Origin
from simudice_bench.envs.worlds.ranked import garnet, wet_chicken
from simudice_bench.envs.worlds.world import World
from simudice_bench.mdp.dynamic_programming import optimal_values
from simudice_bench.mdp.occupancy import occupancy
from simudice_bench.mdp.outcomes import table_from_outcomes
from simudice_bench.mdp.policy import greedy_policy, with_exploration
from simudice_bench.mdp.sampling import Steps, sample_episodes
from simudice_bench.mdp.table import Table
from simudice_bench.mdp.task import Task
from simudice_bench.seeding import stream
from simudice_bench.studies.safe_improvement.methods import GAMMA

SHRINK = 0.9  # of the softmax's sharpness, and of a best action's probability
STRETCH = 100  # steps; Wet Chicken's one long run is stored as episodes of this length


@dataclass(frozen=True)
class RandomMDPs:
    """A new MDP for each seed, whose behaviour has gone `ratio` of the way from uniform to best."""

    ratio: float
    n_episodes: int
    id = "safe-improvement/random-mdps"
    environment = ""
    horizon = 50

    @property
    def checksum(self) -> str:
        return repr(self)

    def draw(self, seed: int) -> Draw:
        rng = stream(self.id, seed)
        table = _table(_without_stops(garnet.draw(rng)))
        behavior = baseline(table, self.ratio, rng)
        steps = sample_episodes(table, behavior, self.horizon, self.n_episodes, rng)
        return _draw(Task(self.id, table, self.horizon, None), behavior, steps)


@dataclass(frozen=True)
class WetChicken:
    """The published river, and one run of its heuristic behaviour for each seed."""

    epsilon: float
    n_episodes: int
    id = "safe-improvement/wet-chicken"
    environment = ""
    horizon = STRETCH

    @property
    def checksum(self) -> str:
        return repr(self)

    def draw(self, seed: int) -> Draw:
        table = _table(wet_chicken.river(flow=0.6, turbulence=3.5))
        x, y = np.divmod(np.arange(table.n_states), wet_chicken.SIZE)
        heuristic = np.select([x > 2, y < 2, y > 2], [2, 4, 3], x)
        behavior = with_exploration(np.eye(table.n_actions)[heuristic], self.epsilon)
        run = sample_episodes(table, behavior, STRETCH * self.n_episodes, 1, stream(self.id, seed))
        cuts = np.arange(len(run.states)) % STRETCH == STRETCH - 1
        steps = run._replace(truncated=cuts, episode_lengths=np.full(self.n_episodes, STRETCH))
        return _draw(Task(self.id, table, self.horizon, None), behavior, steps)


def value(table: Table, policy: np.ndarray) -> float:
    return float((occupancy(table, policy, GAMMA) * table.mean_rewards).sum()) / (1 - GAMMA)


def optimal_q(table: Table) -> np.ndarray:
    return optimal_values(table, 500, GAMMA)  # gamma ** 500 is below 1e-11


def baseline(table: Table, ratio: float, rng: np.random.Generator) -> np.ndarray:
    """A softmax of the optimal values, spoilt in random states until it is down to `ratio`."""
    q = optimal_q(table)
    worst, best = value(table, np.full(q.shape, 1 / q.shape[1])), value(table, greedy_policy(q))
    sharpness, reached = 2e6, np.inf
    while reached > worst + (1 + ratio) / 2 * (best - worst):
        sharpness *= SHRINK
        policy = np.exp(np.maximum(sharpness * (q - q.max(axis=1, keepdims=True)), -200))
        policy /= policy.sum(axis=1, keepdims=True)
        reached = value(table, policy)
    reached = np.inf
    while reached > worst + ratio * (best - worst):
        state = int(rng.random() * len(q))
        policy[state, q[state].argmax()] *= SHRINK
        policy[state] /= policy[state].sum()
        reached = value(table, policy)
    return policy


def _without_stops(layout: World) -> World:
    """The `garnet` family turns the discount into a chance of stopping. The papers discount."""
    moves, stops = slice(garnet.SUCCESSORS), slice(garnet.SUCCESSORS, None)
    return replace(
        layout,
        next_states=layout.next_states[..., moves],
        probabilities=layout.probabilities[..., moves] + layout.probabilities[..., stops],
        rewards=layout.rewards[..., moves],
    )


def _table(layout: World) -> Table:
    """Without the worlds' relabelling, as the authors break ties by the actions' order."""
    arrays = np.broadcast_arrays(layout.next_states, layout.probabilities, layout.rewards)
    n_states, n_actions, width = arrays[0].shape
    targets, chances, rewards = map(np.ravel, arrays)
    start, pairs = np.eye(n_states)[layout.start], np.arange(len(targets)) // width
    ends = np.isin(targets, layout.endings)
    return table_from_outcomes(n_actions, start, pairs, targets, chances, rewards, ends)


def _draw(task: Task, behavior: np.ndarray, steps: Steps) -> Draw:
    data = Dataset.unchecked(
        **steps._asdict(),
        n_states=task.table.n_states,
        n_actions=task.table.n_actions,
        horizon=task.horizon,
        origin=Origin(task.name, behavior=behavior),
    )
    return Draw(task, data, value(task.table, behavior))
