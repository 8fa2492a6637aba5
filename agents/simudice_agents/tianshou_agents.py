"""Tianshou's DQN, discrete BCQ and discrete CQL, each with tables in place of networks.

The defaults come from benchmarks/quality/tianshou_settings.py; docs/tianshou.md says how.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

import simudice_bench as sb

if TYPE_CHECKING:
    from gymnasium.spaces import Discrete
    from tianshou.algorithm import Algorithm


@dataclass(frozen=True)
class TianshouAgent(ABC):
    """The settings that the three share. Making one imports Tianshou."""

    learning_rate: float = 0.2  # Adam's, falling linearly to 0
    gamma: float = 0.99
    updates: int = 800
    batch_size: int = 512
    target_update_freq: int = 5

    def __post_init__(self) -> None:
        sb.check_number("learning_rate", self.learning_rate, 0, open_low=True)
        sb.check_number("gamma", self.gamma, 0, 1)
        sb.check_integer("updates", self.updates, 1, 100_000_000)
        sb.check_integer("batch_size", self.batch_size, 1, 100_000)
        sb.check_integer("target_update_freq", self.target_update_freq, 1)
        sb.require_tianshou()

    def fit(self, data: sb.Dataset, rng: np.random.Generator) -> np.ndarray:
        from simudice_agents.tianshou_adapter import fit_tianshou

        return fit_tianshou(self.build, data, rng, updates=self.updates, batch_size=self.batch_size)

    @abstractmethod
    def build(self, n_states: int, actions: Discrete) -> Algorithm:
        """The untrained algorithm."""

    def shared_arguments(self) -> dict[str, Any]:
        from tianshou.algorithm.optim import AdamOptimizerFactory, LRSchedulerFactoryLinear

        # With momentum or a constant rate, Adam overshoots and the max over actions keeps the
        # excess, until walking into a wall looks better than reaching the goal.
        adam = AdamOptimizerFactory(lr=self.learning_rate, betas=(0.0, 0.999))
        decay = LRSchedulerFactoryLinear(1, self.updates, 1)
        return {
            "optim": adam.with_lr_scheduler_factory(decay),
            "gamma": self.gamma,
            "target_update_freq": self.target_update_freq,
        }


@dataclass(frozen=True)
class DQN(TianshouAgent):
    """Tianshou's double DQN, trained offline with no correction for unseen actions."""

    def build(self, n_states: int, actions: Discrete) -> Algorithm:
        from tianshou.algorithm.modelfree import dqn

        from simudice_agents.tianshou_adapter import TableNet

        model = TableNet(n_states, int(actions.n))
        policy = dqn.DiscreteQLearningPolicy(model=model, action_space=actions)
        return dqn.DQN(policy=policy, **self.shared_arguments())


@dataclass(frozen=True)
class BCQ(TianshouAgent):
    """Tianshou's discrete BCQ: Q-learning among the actions that the data makes likely."""

    threshold: float = 0.1  # the least probability allowed, relative to the likeliest action's

    def __post_init__(self) -> None:
        sb.check_number("threshold", self.threshold, 0, 1, open_high=True)
        super().__post_init__()

    def build(self, n_states: int, actions: Discrete) -> Algorithm:
        from tianshou.algorithm.imitation.discrete_bcq import DiscreteBCQ, DiscreteBCQPolicy

        from simudice_agents.tianshou_adapter import TableNet

        policy = DiscreteBCQPolicy(
            model=TableNet(n_states, int(actions.n)),
            imitator=TableNet(n_states, int(actions.n)),
            unlikely_action_threshold=self.threshold,
            action_space=actions,
        )
        return DiscreteBCQ(policy=policy, **self.shared_arguments())


@dataclass(frozen=True)
class CQL(TianshouAgent):
    """Tianshou's discrete CQL: quantile Q-learning that lowers the values of unseen actions."""

    min_q_weight: float = 1.0
    quantiles: int = 4

    def __post_init__(self) -> None:
        sb.check_number("min_q_weight", self.min_q_weight, 0)
        sb.check_integer("quantiles", self.quantiles, 2, 200)
        super().__post_init__()

    def build(self, n_states: int, actions: Discrete) -> Algorithm:
        from tianshou.algorithm.imitation.discrete_cql import DiscreteCQL
        from tianshou.algorithm.modelfree.qrdqn import QRDQNPolicy

        from simudice_agents.tianshou_adapter import TableNet

        model = TableNet(n_states, int(actions.n), self.quantiles)
        return DiscreteCQL(
            policy=QRDQNPolicy(model=model, action_space=actions),
            min_q_weight=self.min_q_weight,
            num_quantiles=self.quantiles,
            **self.shared_arguments(),
        )
