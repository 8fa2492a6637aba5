"""Fitting one trial again, in order to explain its policy."""

from typing import Any

from simudice_bench.data.sources import open_source
from simudice_bench.errors import BenchError, check_integer
from simudice_bench.harness.caller import Caller
from simudice_bench.harness.methods import make_methods
from simudice_bench.report.explanation import Explanation, explain
from simudice_bench.tracks.agents import AGENTS


def explain_trial(
    agents: Any, dataset: str, episodes: int, seed: int, env: Any = None, fresh: bool = False
) -> dict[str, Explanation]:
    """Each agent gets the episodes and the random streams that it gets in a run."""
    methods = make_methods(agents, AGENTS)
    check_integer("episodes", episodes, 1)
    draw = open_source(dataset, env, fresh=fresh).draw(check_integer("seed", seed))
    sample, prepared = AGENTS.sample(draw.data, episodes, seed), AGENTS.prepared(draw)
    explained = {}
    for method in methods:
        caller = Caller(None)  # in this process: a worker takes longer to start than a fit
        caller.load(AGENTS, method, False)
        caller.use(prepared.data, prepared.given)
        reply = caller.answer(method.token, episodes, seed)
        if reply.errors[0]:
            cause = reply.notes.traceback or reply.errors[0]
            raise BenchError(f"{method.name} failed, so there is no policy to explain.\n{cause}")
        scene = draw.data if env is None else env
        explained[method.name] = explain(reply.answers[0], scene, sample, draw.task.horizon)
    return explained
