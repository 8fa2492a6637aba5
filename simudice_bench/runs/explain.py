"""Fitting one trial again, in order to explain its policy."""

from typing import Any

import numpy as np

from simudice_bench.data.sources import open_source
from simudice_bench.errors import BenchError, check_integer
from simudice_bench.harness.caller import Caller
from simudice_bench.harness.methods import Method, make_methods
from simudice_bench.harness.track import Prepared
from simudice_bench.progress import progress_bar
from simudice_bench.report.explanation import Explanation, explain
from simudice_bench.tracks.agents import AGENTS


def explain_trial(
    agents: Any, dataset: str, episodes: int, seed: int, env: Any = None, fresh: bool = False
) -> dict[str, Explanation]:
    """Each agent gets the episodes and the random streams that it gets in a run."""
    methods = make_methods(agents, AGENTS)
    check_integer("episodes", episodes, 1)
    check_integer("seed", seed)
    explained = {}
    with progress_bar("Fitting and explaining", 1 + len(methods)) as advance:
        draw = open_source(dataset, env, fresh=fresh).draw(seed)
        sample, scene = AGENTS.sample(draw.data, episodes, seed), draw.data if env is None else env
        advance()
        for method in methods:
            policy = _fitted(method, AGENTS.prepared(draw), episodes, seed)
            explained[method.name] = explain(policy, scene, sample, draw.task.horizon)
            advance()
    return explained


def _fitted(method: Method, prepared: Prepared, episodes: int, seed: int) -> np.ndarray:
    caller = Caller(None)  # in this process: a worker takes longer to start than a fit
    caller.load(AGENTS, method, False)
    caller.use(prepared.data, prepared.given)
    reply = caller.answer(method.token, episodes, seed)
    if reply.errors[0]:
        cause = reply.notes.traceback or reply.errors[0]
        raise BenchError(f"{method.name} failed, so there is no policy to explain.\n{cause}")
    return reply.answers[0]
