"""Training any Tianshou algorithm for discrete actions on a dataset, and reading off its policy."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise, starmap
from warnings import catch_warnings

import numpy as np
from gymnasium.spaces import Discrete

import simudice_bench as sb

sb.require_tianshou()

import torch  # noqa: E402
from tianshou.algorithm import Algorithm  # noqa: E402
from tianshou.data import Batch, to_numpy  # noqa: E402
from tianshou.utils.torch_utils import policy_within_training_step  # noqa: E402


class TableNet(torch.nn.Module):
    """A Tianshou model that looks up each state's outputs, of the given shape. They start at 0."""

    def __init__(self, n_states: int, *shape: int) -> None:
        super().__init__()
        self.table = torch.nn.Parameter(torch.zeros(n_states, *shape, dtype=torch.float32))

    def forward(self, obs: np.ndarray, state: object = None, info: object = None) -> tuple:
        return self.table.index_select(0, torch.as_tensor(obs, device=self.table.device)), state


class FeatureNet(torch.nn.Module):
    """A Tianshou model that gets state numbers, and runs a ReLU network on their rows of `inputs`.

    It runs on the device that `inputs` is on.
    """

    def __init__(self, inputs: torch.Tensor, *shape: int, hidden: Sequence[int] = (64, 64)) -> None:
        super().__init__()
        # A function, so that a target network shares the inputs and does not copy them.
        self.look_up = lambda obs: inputs.index_select(0, torch.as_tensor(obs).to(inputs.device))
        self.shape = shape
        widths = pairwise([inputs.shape[1], *hidden, math.prod(shape)])
        self.layers = torch.nn.ModuleList(starmap(torch.nn.Linear, widths)).to(inputs.device)

    def forward(self, obs: np.ndarray, state: object = None, info: object = None) -> tuple:
        *hidden, last = self.layers
        values = self.look_up(obs)
        for layer in hidden:
            values = layer(values).relu_()
        return last(values).unflatten(1, self.shape), state


def model_maker(data: sb.Dataset, width: int, device: str) -> Callable[..., torch.nn.Module]:
    """Makes a model of a given output shape: a network if the data has features, else a table."""
    if data.features is None:
        return partial(TableNet, data.n_states)
    inputs = torch.from_numpy(sb.network_inputs(data.features)).to(device)
    return partial(FeatureNet, inputs, hidden=(width, width))


def fit_tianshou(
    build: Callable[[int, Discrete], Algorithm],
    data: sb.Dataset,
    rng: np.random.Generator,
    *,
    updates: int,
    batch_size: int,
    one_hot: bool = False,
    probabilities: Callable[[Batch], torch.Tensor] | None = None,
) -> np.ndarray:
    """(S, A) policy of the algorithm that `build(n_states, action_space)` makes, once trained.

    Its models get state numbers or, if `one_hot`, float32 vectors. The policy is the action that
    Tianshou takes in each state in evaluation mode, or `probabilities` of its policy's output.
    """
    sb.check_integer("updates", updates, 1)
    sb.check_integer("batch_size", batch_size, 1)
    buffer_seed, global_seed = map(int, rng.integers(2**32, size=2))
    buffer = data.to_tianshou(seed=buffer_seed, one_hot=one_hot, features=False)
    with sb.seeded_torch(global_seed), catch_warnings():
        algorithm = build(data.n_states, Discrete(data.n_actions))
        # Tianshou's offline trainer does not take off-policy algorithms such as DQN.
        with policy_within_training_step(algorithm.policy), torch.enable_grad():
            for _ in range(updates):
                algorithm.update(buffer, batch_size)
        if not all(weights.isfinite().all() for weights in algorithm.policy.parameters()):
            raise sb.BenchError("Training diverged to NaN or infinity. Lower the learning rate.")
        algorithm.eval()
        with torch.no_grad():
            answers = _answers(algorithm, data.n_states, one_hot, probabilities)
    return sb.as_policy(answers, data.n_states, data.n_actions)


def _answers(
    algorithm: Algorithm, n_states: int, one_hot: bool, probabilities: Callable | None
) -> np.ndarray:
    answers, block = [], 256
    for first in range(0, n_states, block):
        states = np.arange(first, min(first + block, n_states))
        obs = np.eye(len(states), n_states, first, dtype=np.float32) if one_hot else states
        output = algorithm.policy(Batch(obs=obs, info=Batch()))
        # `act`, since BCQ's `logits` are its imitator's.
        answers.append(to_numpy(probabilities(output) if probabilities else output.act))
    return np.concatenate(answers)
