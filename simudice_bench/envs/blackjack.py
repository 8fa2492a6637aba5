"""Find the exact start distribution of Gymnasium's Blackjack, whose tabular wrappers state none."""

from collections import Counter
from itertools import product
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.toy_text.blackjack import deck

from simudice_bench.envs.environments import env_spaces


def dealt_starts(wrapper: gym.Env) -> np.ndarray:
    """Find (S,) probabilities by resetting the wrapper with every deal that the player can see."""
    states, _ = env_spaces(wrapper)
    core: Any = wrapper.unwrapped
    copies, start, generator = Counter(deck), np.zeros(states.n), core.np_random
    try:
        for shown, first, second in product(copies, repeat=3):
            core.np_random = _StackedDeck([shown, 5, first, second])  # 5 is the hidden card
            state = wrapper.reset()[0] - states.start
            start[state] += copies[shown] * copies[first] * copies[second]
    finally:
        core.np_random = generator
    return start / len(deck) ** 3


class _StackedDeck:
    """Stand in for a generator, and deal these cards in order."""

    def __init__(self, cards: list[int]) -> None:
        self._cards = iter(cards)

    def choice(self, options: Any) -> Any:
        return next(self._cards, options[0])  # later choices are of a suit to draw
