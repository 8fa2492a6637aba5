"""The experiment's logs, its estimators, and the track that scores them."""

from dataclasses import replace

import numpy as np

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.drawn_suites import sampled_dataset
from simudice_bench.data.draws import Draw, Source
from simudice_bench.data.origin import Origin
from simudice_bench.envs.continuing_taxi import continuing_taxi
from simudice_bench.mdp.sampling import sample_episodes
from simudice_bench.mdp.task import Task
from simudice_bench.ope.tally import tally_of
from simudice_bench.ope.truth import exact_answers
from simudice_bench.seeding import stream
from simudice_bench.studies.dualdice.policies import trained_policies
from simudice_bench.studies.study import Part
from simudice_bench.tracks.estimators import EstimatorTrack, Targets

GAMMA = 0.995
NUMBERS = LENGTHS = (50, 100, 200, 400)  # of trajectories
MIDDLE, MOST = (200, 200), (400, 400)  # number and length
SOLVER_SEEDS = 3  # for the minimax solver, which is slow at this gamma

DUALDICE, AGNOSTIC = "DualDICE", "DualDICE, state-action ratios"
ESTIMATORS = {
    DUALDICE: "dualdice-state",
    AGNOSTIC: "dualdice",
    "Stationary ratios": "stationary-ratios",
    "Weighted importance sampling": "weighted-importance-sampling",
    "Importance sampling": "importance-sampling",
}
ORACLE = f"{__name__}:with_true_ratios"
PASSES = (10, 30, 100, 300, 1_000, 10_000)
SOLVERS = {(p, n): f"dualdice-minimax[p={p},passes={n}]" for p in (2, 1.5) for n in PASSES}


def with_true_ratios(data: Dataset, policy: np.ndarray, gamma: float) -> float:
    """The weighted average that DualDICE aims at. It knows the environment, as no estimator may."""
    tally, occupancy = tally_of(data), exact_answers(continuing_taxi(), policy, gamma, None)[1]
    ratios = tally.ratios_to_data(occupancy[tally.states])
    return float(np.average(data.rewards, weights=ratios.ravel()[tally.pairs]))


def trajectories(length: int) -> Source:
    """Give the behaviour's logs, of one length and new for each seed."""
    checksum = f"Trajectories(horizon={length})"
    return Source(f"dualdice/length-{length}", checksum, length, NUMBERS[-1], _draw)


def _draw(source: Source, seed: int) -> Draw:
    task, behavior, rng = continuing_taxi(), trained_policies()[0], stream(source.id, seed)
    steps = sample_episodes(task.table, behavior, source.horizon, source.n_episodes, rng)
    return Draw(task, sampled_dataset(steps, task.with_horizon(source.horizon)), np.nan)


class TaxiTrack(EstimatorTrack):
    """One target, at the experiment's gamma."""

    schema = replace(EstimatorTrack.schema, folder="estimates", case="", cases=("",))
    gamma = GAMMA

    def targets(self, task: Task, origin: Origin) -> Targets:
        return Targets(trained_policies()[1][None], None)


TAXI = TaxiTrack()


def parts(seeds: int) -> list[Part]:
    sources = {length: trajectories(length) for length in LENGTHS}
    return [
        *(Part(ESTIMATORS.values(), source, NUMBERS, seeds) for source in sources.values()),
        Part(SOLVERS.values(), sources[MIDDLE[1]], MIDDLE[:1], min(seeds, SOLVER_SEEDS)),
        Part([ORACLE], sources[MOST[1]], MOST[:1], seeds),
    ]
