"""Take plan-or-clone apart, then try it on environments that it was not designed on.

Run: python benchmarks/quality/plan_or_clone_ablation.py
"""

import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import gymnasium as gym
import numpy as np
from gymnasium.envs.toy_text.frozen_lake import generate_random_map
from lookalikes import SIZES, mean_scores, sized_cases, suite_cases

import simudice_bench as sb
from simudice_agents import action_noise, plan_or_clone, surprises
from simudice_agents.plan_or_clone import PlanOrClone

sys.path += [str(Path(__file__).parents[2] / each) for each in ("tests", "benchmarks/speed")]
from timing import header, row

from support import RandomMDP

SEEDS = range(4000, 4005)  # none was used in the design
RIVALS = ("bc", "value-iteration", "vi-lcb", "spibb", "cql", "optidice", "simudice")
FULL = PlanOrClone().fit


def one_action(data, rng):
    return FULL(data, rng).argmax(axis=1)


def median_rewards(data, model, gamma):
    zeros, guess = np.zeros(data.n_actions), surprises.guess_surprise(data, model, gamma)
    return replace(guess, rewards=zeros + np.median(data.rewards), reward_variances=zeros)


def with_our_wandering(name):
    def fit(data, rng):
        policy = sb.make_agent(name).fit(data, rng)
        unseen = np.bincount(data.states, minlength=data.n_states) == 0
        return np.where(unseen[:, None], PlanOrClone(share_noise=False).fit(data, rng), policy)

    return fit


VARIANTS = {
    "All parts": (FULL, nullcontext()),
    "No cloning": (PlanOrClone(doubt=1e6).fit, nullcontext()),
    "No planning": (
        PlanOrClone(share_noise=False).fit,
        patch.object(plan_or_clone, "RESOLUTION", 1e9),
    ),
    "No error bars": (PlanOrClone(caution=0).fit, nullcontext()),
    "No shared noise": (PlanOrClone(share_noise=False).fit, nullcontext()),
    "No learned undoing": (FULL, patch.object(action_noise, "UNDO_FROM", np.inf)),
    "No reward guesses": (FULL, patch.object(plan_or_clone, "guess_surprise", median_rewards)),
    "No hope": (FULL, patch.object(surprises, "HOPE", 0)),
    "One action a state": (one_action, nullcontext()),
    "`cql`": (sb.make_agent("cql").fit, nullcontext()),
    "`cql`, with our policy in unseen states": (with_our_wandering("cql"), nullcontext()),
}


def lake(seed, **options):
    return gym.make("FrozenLake-v1", desc=generate_random_map(6, 0.85, seed), **options)


NEW_ENVIRONMENTS = {
    "Lakes": lambda seed: lake(seed, is_slippery=False),
    "Lakes, 30% slip": lambda seed: lake(seed, success_rate=0.7),
    "Lakes, 67% slip": lake,
    "Random, 1 outcome": lambda seed: RandomMDP(50, 4, seed, branching=1, ending=0.03),
    "Random, 3 outcomes": lambda seed: RandomMDP(50, 4, seed, ending=0.03),
}


def new_cases():
    for group, make in NEW_ENVIRONMENTS.items():
        for seed in SEEDS:
            for epsilon in (0.1, 0.4, 0.7):
                env = make(seed)
                data = sb.collect_dataset(env, epsilon=epsilon, episodes=max(SIZES), seed=seed)
                yield from sized_cases(group, env, data)


def show(label, fit, cases):
    row(label, *(f"{score:.1f}" for score in mean_scores(fit, cases)))


def main():
    cases = suite_cases(SEEDS)
    header("Variant", *sb.SUITES)
    for label, (fit, change) in VARIANTS.items():
        with change:
            show(label, fit, cases)

    cases = list(new_cases())
    header("Agent", *NEW_ENVIRONMENTS)
    for name in ("plan-or-clone", "plan-or-clone[share_noise=False]", *RIVALS):
        show(f"`{name}`", sb.make_agent(name).fit, cases)


if __name__ == "__main__":
    main()
