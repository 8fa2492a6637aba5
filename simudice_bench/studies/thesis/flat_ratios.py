"""A control that keeps SimuDICE's formula and removes what its ratios know."""

from dataclasses import dataclass

import numpy as np

from simudice_agents.simudice import SimuDICE


@dataclass(frozen=True)
class FlatRatios(SimuDICE):
    """SimuDICE with every ratio set to 1, so that the DICE term is uniform over the seen pairs."""

    def sampling_weights(self, confidence: np.ndarray, ratios: np.ndarray) -> np.ndarray:
        return super().sampling_weights(confidence, np.ones_like(ratios))
