"""The empirical model with its gaps filled in, and the returns that the rewards allow."""

from dataclasses import replace

import numpy as np

from simudice_bench.ope.flow import Flow
from simudice_bench.ope.problem import Problem, shared


@shared
def completed_flow(problem: Problem) -> Flow:
    """Put the policy in a model that it cannot leave.

    An unseen action stands for one of the state's seen ones, and rather for a rare one. A step to
    a state in which no action was seen stays where it is.
    """
    model, policy = problem.model, problem.policy
    if not problem.departures.any():
        return problem.flow
    seen = model.seen
    rarity = seen / np.maximum(model.counts, 1)
    totals = rarity.sum(axis=1)
    stand_ins = rarity / np.where(totals > 0, totals, 1)[:, None]
    policy = policy * seen + problem.unseen_chances[..., None] * stand_ins
    targets = np.where(
        totals[model.next_states] > 0, model.next_states, model.pairs // model.n_actions
    )
    return Flow(replace(model, next_states=targets), policy, problem.discounting)


@shared
def possible_returns(problem: Problem) -> np.ndarray:
    """Find the (2, T) lowest and highest return to come, if all rewards are like those seen.

    An episode may go on to the horizon, or end at any step. If every logged step ends its episode,
    so does every other.
    """
    going, ending = problem.tally.possible_rewards[..., None]
    remaining, gamma = problem.discounting.remaining, problem.gamma
    if problem.model.terminated.all():
        remaining = np.minimum(remaining, 1)
    endless = going * remaining[:-1]
    last_discount = 1 - (1 - gamma) * remaining[1:] if problem.horizon else 0.0
    ending_last = endless + (ending - going) * last_discount
    lowest, highest = (
        pick(pick(endless[side], ending_last[side]), ending[side])
        for side, pick in enumerate((np.minimum, np.maximum))
    )
    return np.array([lowest, highest])
