"""The methods, as the papers run them: given the true behaviour, with an unseen pair worth 0."""

from dataclasses import replace

import numpy as np

from simudice_agents.morel import MOReL
from simudice_agents.policy_iteration import iterate_policy
from simudice_agents.soft_spibb import SoftSPIBB
from simudice_agents.spibb import SPIBB
from simudice_bench.data.dataset import Dataset
from simudice_bench.data.model import empirical_model
from simudice_bench.seeding import stream

GAMMA = 0.95


def ramdp(data: Dataset, behavior: np.ndarray, kappa: float, unseen: float = 0.0) -> np.ndarray:
    """Planning with r - kappa / sqrt(N), as Petrik et al. (2016). An unseen pair is worth `unseen`.

    As in SPIBB's repository, that includes the goal's own pairs, which no episode ever tries.
    """
    model, actions = empirical_model(data), np.eye(data.n_actions)
    penalties = kappa / np.sqrt(model.counts.ravel()[model.pairs])
    adjusted = replace(
        model, rewards=model.rewards - penalties, terminated=model.terminated & False
    )
    return iterate_policy(adjusted, behavior, lambda _, q: actions[q.argmax(1)], GAMMA, unseen)[0]


def r_min(data: Dataset, behavior: np.ndarray, n_wedge: int) -> np.ndarray:
    """A pair seen at most `n_wedge` times has the lowest possible value."""
    agent = MOReL(GAMMA, threshold=n_wedge + 1, penalty=0.0, unseen="uniform")
    return agent.fit(data, stream("unused"))


def spibb(data: Dataset, behavior: np.ndarray, n_wedge: int, variant: str) -> np.ndarray:
    agent = SPIBB(GAMMA, threshold=n_wedge + 1, variant=variant)
    return agent.improve(empirical_model(data), behavior, 0.0)


def soft_spibb(data: Dataset, behavior: np.ndarray, epsilon: float, lower: bool) -> np.ndarray:
    agent = SoftSPIBB(GAMMA, epsilon=epsilon, delta=1.0, lower=lower)
    return agent.improve(empirical_model(data), behavior, 0.0)
