"""Which steps count towards a return, and how much."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from simudice_bench.errors import check_integer, check_number
from simudice_bench.limits import MAX_HORIZON, MAX_UNROLLED


@dataclass(frozen=True)
class Discounting:
    """Arrays over time have T layers: one for each step, or a single one without a horizon."""

    gamma: float
    horizon: int | None

    @classmethod
    def checked(cls, gamma: Any, horizon: Any, usual_horizon: int, n_states: int) -> "Discounting":
        """At gamma 1 a return needs an end, so a missing horizon is then the usual one."""
        gamma = check_number("gamma", gamma, 0, 1)
        if horizon is None and gamma < 1:
            return cls(gamma, None)
        horizon = usual_horizon if horizon is None else horizon
        horizon = check_integer("horizon", horizon, 1, MAX_HORIZON)
        check_integer("The horizon times the states", horizon * n_states, 0, MAX_UNROLLED)
        return cls(gamma, horizon)

    @property
    def layers(self) -> int:
        return self.horizon or 1

    @cached_property
    def remaining(self) -> np.ndarray:
        """(T + 1,) the sum of gamma^k over the steps that are left at each layer."""
        if self.horizon is None:
            return np.full(2, 1 / (1 - self.gamma))
        return np.append((self.gamma ** np.arange(self.horizon)).cumsum()[::-1], 0.0)

    @property
    def total(self) -> float:
        """The sum of gamma^t: a return is this times a value."""
        return float(self.remaining[0])

    def layer(self, steps: np.ndarray) -> np.ndarray:
        """Find the layer of each of `steps`, which is the last one past the horizon."""
        return np.minimum(steps, self.layers - 1)

    def log_weights(self, steps: np.ndarray) -> np.ndarray:
        """Give the logarithm of each step's share of a value: gamma^t over the total."""
        logs = steps * np.log(self.gamma) if self.gamma else np.where(steps, -np.inf, 0.0)
        if self.horizon is not None:
            logs[steps >= self.horizon] = -np.inf
        return logs - np.log(self.total)
