"""Small datasets and environments that many tests share."""

import gymnasium as gym
import numpy as np

import simudice_bench as sb


def episode(observations, actions, rewards, terminated=True):
    """An episode that ends by termination, or else by truncation."""
    last = np.arange(len(actions)) == len(actions) - 1
    return sb.Episode(observations, actions, rewards, last & terminated, last & (not terminated))


class TableEnv(gym.Env):
    """Steps by its table `P`. `first` is the `start` of both Discrete spaces."""

    def __init__(self, table, start, first=0):
        self.P, self.initial_state_distrib, self.first = table, np.asarray(start, float), first
        self.observation_space = gym.spaces.Discrete(len(table), start=first)
        self.action_space = gym.spaces.Discrete(len(table[first]), start=first)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.s = self.first + self._draw(self.initial_state_distrib)
        return self.s, {}

    def step(self, action):
        outcomes = self.P[self.s][action]
        _, self.s, reward, terminated = outcomes[self._draw([each[0] for each in outcomes])]
        return self.s, reward, terminated, False, {}

    def _draw(self, chances):
        return int(np.argmax(np.cumsum(chances) > self.np_random.random()))


class RandomMDP(TableEnv):
    """Each pair has `branching` outcomes, each terminal with probability `ending`."""

    def __init__(self, n_states=8, n_actions=3, seed=0, branching=3, ending=0.1, first=0):
        rng = np.random.default_rng(seed)

        def outcomes():
            return [
                (p, first + int(rng.integers(n_states)), int(rng.integers(-3, 4)), bool(end))
                for p, end in zip(
                    rng.dirichlet(np.ones(branching)), rng.random(branching) < ending, strict=True
                )
            ]

        table = {
            first + state: {first + action: outcomes() for action in range(n_actions)}
            for state in range(n_states)
        }
        super().__init__(table, rng.dirichlet(np.ones(n_states)), first)


def random_policy(n_states, n_actions, seed=0):
    return np.random.default_rng(seed).dirichlet(np.ones(n_actions), n_states)
