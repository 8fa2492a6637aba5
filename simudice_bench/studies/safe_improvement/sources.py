"""The two experiments' MDPs, behaviours and logs. All values are discounted and exact."""

from dataclasses import replace

import numpy as np

from simudice_bench.data.drawn_suites import sampled_dataset
from simudice_bench.data.draws import Draw, Source
from simudice_bench.data.origin import Origin
from simudice_bench.envs.worlds.ranked import garnet, wet_chicken
from simudice_bench.envs.worlds.world import World
from simudice_bench.mdp.dynamic_programming import optimal_values
from simudice_bench.mdp.occupancy import occupancy
from simudice_bench.mdp.policy import greedy_policy, with_exploration
from simudice_bench.mdp.sampling import Steps, sample_episodes
from simudice_bench.mdp.table import Table, table_from_outcomes
from simudice_bench.mdp.task import Task
from simudice_bench.seeding import stream
from simudice_bench.studies.safe_improvement.methods import GAMMA

RATIO, EPSILON = 0.9, 0.1  # of the behaviours on random MDPs and on the river
SHRINK = 0.9  # of the softmax's sharpness, and of a best action's probability
STRETCH = 100  # steps; Wet Chicken's one long run is stored as episodes of this length


def _draw_random_mdp(source: Source, seed: int) -> Draw:
    """Draw a new MDP, whose behaviour has gone `RATIO` of the way from uniform to best."""
    rng = stream(source.id, seed)
    table = _table(_without_stops(garnet.draw(rng)))
    behavior = baseline(table, RATIO, rng)
    steps = sample_episodes(table, behavior, source.horizon, source.n_episodes, rng)
    return _as_draw(source, table, behavior, steps)


def _draw_wet_chicken(source: Source, seed: int) -> Draw:
    """Log one run of the heuristic behaviour on the published river."""
    table = _table(wet_chicken.river(flow=0.6, turbulence=3.5))
    x, y = np.divmod(np.arange(table.n_states), wet_chicken.SIZE)
    heuristic = np.select([x > 2, y < 2, y > 2], [2, 4, 3], x)
    behavior = with_exploration(np.eye(table.n_actions)[heuristic], EPSILON)
    run = sample_episodes(table, behavior, STRETCH * source.n_episodes, 1, stream(source.id, seed))
    cuts = np.arange(len(run.states)) % STRETCH == STRETCH - 1
    steps = run._replace(truncated=cuts, episode_lengths=np.full(source.n_episodes, STRETCH))
    return _as_draw(source, table, behavior, steps)


RANDOM_MDPS = Source(
    "safe-improvement/random-mdps",
    f"RandomMDPs(ratio={RATIO}, n_episodes=2000)",
    horizon=50,
    n_episodes=2_000,
    make_draw=_draw_random_mdp,
)
WET_CHICKEN = Source(
    "safe-improvement/wet-chicken",
    f"WetChicken(epsilon={EPSILON}, n_episodes=200)",
    horizon=STRETCH,
    n_episodes=200,
    make_draw=_draw_wet_chicken,
)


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


def _as_draw(source: Source, table: Table, behavior: np.ndarray, steps: Steps) -> Draw:
    task = Task(source.id, table, source.horizon, None)
    data = sampled_dataset(steps, task, origin=Origin(source.id, behavior=behavior))
    return Draw(task, data, value(table, behavior))
