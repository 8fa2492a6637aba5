"""Gradient descent and ascent on the saddle problem that `neural.py` states. It imports torch."""

from collections.abc import Iterator
from itertools import pairwise, starmap

import numpy as np
import torch

from simudice_bench.errors import BenchError
from simudice_bench.ope.problem import Problem

WIDTH = 64
NU_RATE = 0.1  # of zeta's learning rate; at equal rates the two circle the saddle point


class Network(torch.nn.Module):
    """(B, A) outputs for states and times. They start at 0."""

    def __init__(self, n_inputs: int, width: int, n_actions: int) -> None:
        super().__init__()
        widths = pairwise([n_inputs, width, width, n_actions])
        self.first, self.second, self.last = starmap(torch.nn.Linear, widths)
        torch.nn.init.zeros_(self.last.weight)
        torch.nn.init.zeros_(self.last.bias)
        self.clock = torch.nn.Linear(2, width, bias=False)

    def forward(self, inputs: torch.Tensor, clock: torch.Tensor) -> torch.Tensor:
        return self.head(self.first(inputs), clock)

    def head(self, encoded: torch.Tensor, clock: torch.Tensor) -> torch.Tensor:
        return self.last(self.second((encoded + self.clock(clock)).relu_()).relu_())


class Objective(torch.nn.Module):
    """The objective. Each logged step stands for a move at any time t, with the share gamma^t.

    Zeta is in units of the even weight that gives the steps a mass of 1, so it starts at 1.
    """

    def __init__(
        self,
        problem: Problem,
        inputs: np.ndarray,
        best: bool,
        generalise: bool,
        width: int,
        device: str,
    ) -> None:
        super().__init__()

        def tensor(array: np.ndarray) -> torch.Tensor:
            kind = torch.int64 if array.dtype.kind == "i" else torch.float32
            return torch.tensor(array, dtype=kind, device=device)

        data, discounting = problem.data, problem.discounting
        self.best = best
        self.inputs, self.starts = tensor(inputs), tensor(data.initial_states)
        self.states, self.next_states = tensor(data.states), tensor(data.next_states)
        self.actions, self.goes_on = tensor(data.actions[:, None]), tensor(~data.terminated)
        self.rewards = tensor(data.rewards / (np.abs(data.rewards).max() or 1))
        self.policy = tensor(problem.policy if generalise else problem.policy * problem.model.seen)

        times, remaining = np.arange(discounting.layers), discounting.remaining
        shares = problem.gamma**times / (problem.gamma**times).sum()
        self.shares, self.remaining = tensor(shares), tensor(remaining[:-1])
        self.clock = tensor(np.stack([times / len(times), times / (1 + times)], axis=1))
        self.next_times = tensor(discounting.layer(times + 1))
        self.discounts = tensor(problem.gamma * (remaining[1:] > 0))
        # A step that terminates also carries the mass of the steps that are left.
        self.mean_mass = float(np.where(data.terminated, shares @ remaining[:-1], 1).mean())
        self.inflow = self.mean_mass / discounting.total
        self.nu_scale = discounting.total**0.5  # nu sums zeta over the steps to come

        self.nu, self.zeta = (Network(inputs.shape[1], width, data.n_actions) for _ in range(2))
        self.multiplier = torch.nn.Parameter(torch.zeros(()))  # lambda
        self.to(device)

    def forward(self, batch_size: int) -> torch.Tensor:
        steps, times, weights = self._batch(batch_size)
        n, starts = len(steps), self.starts
        if len(starts) > batch_size:
            starts = starts[torch.randint(len(starts), (batch_size,))]
        states = torch.cat([self.states[steps], self.next_states[steps], starts])
        layers = torch.cat([times, self.next_times[times], torch.zeros_like(starts)])
        inputs, clock = self.inputs.index_select(0, states), self.clock[layers]
        actions, goes_on = self.actions[steps], self.goes_on[steps]

        zeta = self._ratios(self.zeta(inputs[:n], clock[:n]).gather(1, actions)[:, 0])
        nu = self.nu_scale * self.nu(inputs, clock)
        chances = self.policy[layers[n:].clamp(max=len(self.policy) - 1), states[n:]]
        logged, followed = nu[:n].gather(1, actions)[:, 0], (chances * nu[n:]).sum(1)
        residuals = goes_on * self.discounts[times] * followed[:n] - logged
        masses = (goes_on + (1 - goes_on) * self.remaining[times]) / self.mean_mass
        objective = self.inflow * followed[n:].mean()
        if self.best:
            residuals = residuals + self.rewards[steps] - self.multiplier * masses
            objective = objective + self.multiplier
        return objective + weights @ (zeta * residuals - masses * (zeta - 1) ** 2 / 2)

    def layers(self) -> Iterator[np.ndarray]:
        """For each time, (V, A) its part of the ratios of the policy's occupancy to the data's."""
        encoded = self.zeta.first(self.inputs)
        for share, clock in zip(self.shares, self.clock, strict=True):
            ratios = share / self.mean_mass * self._ratios(self.zeta.head(encoded, clock))
            if not ratios.isfinite().all():
                raise BenchError("Training diverged to NaN or infinity. Lower the learning rate.")
            yield ratios.detach().cpu().double().numpy()

    def _ratios(self, outputs: torch.Tensor) -> torch.Tensor:
        return (1 + outputs).square() if self.best else 1 + outputs

    def _batch(self, size: int) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Steps, times and weights: all of them if they fit, which leaves no sampling noise."""
        n_steps, n_times, device = len(self.states), len(self.shares), self.states.device
        if n_steps * n_times <= size:
            every = torch.arange(n_steps * n_times, device=device)
            return every // n_times, every % n_times, self.shares[every % n_times] / n_steps
        steps = torch.randint(n_steps, (size,)).to(device)
        times = torch.multinomial(self.shares.cpu(), size, replacement=True).to(device)
        return steps, times, torch.full((size,), 1 / size, device=device)


def train_ratios(
    problem: Problem,
    inputs: np.ndarray,
    best: bool,
    generalise: bool,
    width: int | None,
    device: str,
    updates: int = 500,
    batch_size: int = 256,
    learning_rate: float = 0.01,
) -> Iterator[np.ndarray]:
    """(V, A) for each time, whose sum is the ratios."""
    objective = Objective(problem, inputs, best, generalise, width or WIDTH, device)
    players = [
        {
            "params": [*objective.nu.parameters(), objective.multiplier],
            "lr": NU_RATE * learning_rate,
        },
        {"params": objective.zeta.parameters(), "lr": learning_rate, "maximize": True},
    ]
    adam = torch.optim.Adam(players, betas=(0.0, 0.99), fused=True)
    decay = torch.optim.lr_scheduler.LinearLR(adam, 1.0, 0.0, updates)
    with torch.enable_grad():
        for _ in range(updates):
            adam.zero_grad()
            objective(batch_size).backward()
            adam.step()
            decay.step()
    return objective.requires_grad_(False).layers()
