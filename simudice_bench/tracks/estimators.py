"""The estimators' track: an estimator is given episodes and target policies, and its values for
those are scored against the exact ones."""

import math
from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import EntryPoint
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.origin import Origin
from simudice_bench.errors import BenchError, check_number
from simudice_bench.harness.specs import Registry
from simudice_bench.harness.track import Prepared, Question, Track
from simudice_bench.mdp.policy import greedy_policy
from simudice_bench.results.trials import Columns, Setting, rounded
from simudice_bench.seeding import array_checksum

if TYPE_CHECKING:
    from simudice_bench.data.sources import Draw, Source

PROTOCOL = 1
GAMMA = 0.95  # so that what 100-step episodes cut off is negligible for importance sampling
SIZES = (5, 20, 100, 500)
SEEDS = 5

TARGET_EPSILONS = (0.0, 0.2, 0.5, 1.0)  # on the behaviour's table
TARGET_CHECKPOINTS = (30, 300, 1_000)  # episodes of training behind the under-trained tables
TARGETS = (
    *(f"epsilon-{epsilon:g}" for epsilon in TARGET_EPSILONS),
    *(f"trained-{episodes}" for episodes in TARGET_CHECKPOINTS),
)
METRICS = ("true_value", "value", "ratio_error", "uncovered", "effective_sample_size")

# The minimax solver is also stopped early, at the largest size, to trace its error in training.
TRAINED = "dualdice-minimax"
CHECKPOINTS = [
    f"{TRAINED}[p={p},passes={passes}]"
    for p in (2, 1.5)
    for passes in (1, 3, 10, 30, 100, 300, 1_000)
]


class Truth(NamedTuple):
    values: list[float]
    occupancies: list[np.ndarray]  # (S, A) for each target


class EstimatorTrack(Track):
    columns = Columns("estimator", "ope", METRICS, "target", TARGETS)
    arguments = ("data", "policy", "gamma")

    def registry(self) -> Registry:
        from simudice_bench.ope import ESTIMATORS

        points = {
            name: EntryPoint(name, f"{each.__module__}:{each.__name__}", "")
            for name, each in ESTIMATORS.items()
        }
        return Registry("estimator", points, list(points))

    def standard_grid(self, dataset_id: str) -> tuple[tuple[int, ...], int]:
        return SIZES, SEEDS

    def setting(self, source: "Source") -> Setting:
        policies = ""
        if source.environment:
            prepared = self.prepared(source.draw(0))
            if min(values := prepared.truth.values) == max(values):
                raise BenchError(
                    f"{source.id} cannot be scored: every target policy has the value "
                    f"{values[0]:g}. Use a task where the actions matter."
                )
            known = [prepared.given, prepared.data.origin.behavior]
            policies = array_checksum(*(each.round(9) for each in known if each is not None))
        return Setting(source.id, source.checksum, PROTOCOL, source.environment, policies=policies)

    def prepare(self, draw: "Draw") -> Prepared:
        from simudice_bench.data.behavior import EPSILON, train_behavior
        from simudice_bench.mdp.occupancy import occupancy

        task, origin = draw.task, draw.data.origin
        # A behaviour with no learned table is stood in for by a trained one.
        q = origin.behavior_q
        q = q if q is not None and q.any() else train_behavior(task)
        policies = [greedy_policy(q, epsilon) for epsilon in TARGET_EPSILONS]
        policies += [greedy_policy(train_behavior(task, n), EPSILON) for n in TARGET_CHECKPOINTS]
        occupancies = [occupancy(task.table, policy, GAMMA) for policy in policies]
        values = [rounded((each * task.table.mean_rewards).sum(), 9) for each in occupancies]
        data = draw.data.anonymous().altered(
            origin=Origin(behavior=origin.behavior), propensities=draw.data.propensities
        )
        return Prepared(data, np.array(policies), Truth(values, occupancies))

    def sample(self, data: Dataset, episodes: int, seed: int) -> Dataset:
        behavior = data.origin.behavior  # copied, so that no trial can alter another's
        origin = Origin(behavior=None if behavior is None else behavior.copy())
        return data.sample(episodes, seed).altered(origin=origin)

    def call(self, method: Callable[..., Any], question: Question) -> tuple:
        from simudice_bench.data.model import empirical_model
        from simudice_bench.ope import estimate

        data = question.sample
        result = estimate(method, data, question.given[question.case], GAMMA)
        value, implied = check_number("The estimator's value", result.value), None
        if result.ratios is not None:
            implied = result.ratios * empirical_model(data).counts / len(data)
        return value, implied, result.uncovered, result.effective_sample_size

    def score(self, answer: Any, truth: Truth, case: int) -> dict[str, float]:
        (value, implied, uncovered, sample_size), exact = answer, truth.occupancies[case]
        # Unseen pairs count too: their true occupancy is missed in full.
        ratio_error = math.nan if implied is None else abs(implied - exact).sum() / exact.sum()
        return {
            "value": rounded(value, 9),
            "ratio_error": rounded(round(ratio_error, 9), 4),
            "uncovered": rounded(uncovered, 4),
            "effective_sample_size": rounded(sample_size, 4),
        }

    def known(self, truth: Truth, case: int) -> dict[str, float]:
        return {"true_value": truth.values[case]}

    def warm_up(self, method: Callable[..., Any], tiny: Dataset) -> None:
        uniform = np.full((2, 2), 0.5)
        method(tiny.altered(origin=Origin(behavior=uniform)), uniform, GAMMA)


class TrainingTrack(EstimatorTrack):
    """The checkpoints are stored apart, and are not ranked."""

    columns = replace(EstimatorTrack.columns, folder="ope/training")


ESTIMATES, TRAINING = EstimatorTrack(), TrainingTrack()
