"""Fitting one trial again, in order to explain its policy."""

from contextlib import closing
from typing import Any

import numpy as np

from simudice_bench.data.sources import open_source
from simudice_bench.errors import BenchError, check_integer
from simudice_bench.harness.caller import Caller
from simudice_bench.harness.host import Job
from simudice_bench.harness.track import Question
from simudice_bench.methods.method import Method, make_methods
from simudice_bench.progress import progress_bar
from simudice_bench.report.explanation import Explanation, explain
from simudice_bench.tracks.agents import AGENTS


def explain_trial(
    agents: Any, dataset: str, episodes: int, seed: int, env: Any = None, fresh: bool = False
) -> dict[str, Explanation]:
    """Each agent gets the episodes and the random streams that it gets in a run."""
    methods = make_methods(agents, AGENTS.registry())
    check_integer("episodes", episodes, 1)
    check_integer("seed", seed)
    explained = {}
    with progress_bar("Fitting and explaining", 1 + len(methods)) as advance:
        draw = open_source(dataset, env, fresh=fresh).draw(seed)
        [question] = AGENTS.questions(AGENTS.prepare(draw), episodes, seed)
        sample, scene = draw.data.sample(episodes, seed), draw.data if env is None else env
        advance()
        for method in methods:
            explained[method.name] = explain(
                _fit(method.pickled(), question), scene, sample, draw.task.horizon
            )
            advance()
    return explained


def _fit(method: Method, question: Question) -> np.ndarray:
    with closing(Caller(Job(AGENTS))) as caller:
        caller.describe(method)  # for its errors
        caller.close()
        answer, _ = caller.answer(method, question)
    if answer.error:
        raise BenchError(f"{method.name} failed, so it has no policy to explain.\n{answer.cause}")
    return answer.value
