"""`simudice-bench run`"""

from pathlib import Path

from simudice_bench.cli.environment import EnvArguments, ScoringEnv, open_env_if_named
from simudice_bench.cli.options import (
    Agents,
    Datasets,
    Episodes,
    Fresh,
    Jobs,
    Names,
    Out,
    Resume,
    Scheduler,
    Seeds,
    Suite,
    Timeout,
    named,
    resumable,
)
from simudice_bench.cli.results import conclude


def run(
    suite: Suite = None,
    datasets: Datasets = None,
    agents: Agents = None,
    names: Names = None,
    episodes: Episodes = None,
    seeds: Seeds = None,
    fresh: Fresh = False,
    jobs: Jobs = None,
    out: Out = Path("results"),
    resume: Resume = False,
    timeout: Timeout = None,
    scheduler: Scheduler = None,
    env: ScoringEnv = None,
    env_arguments: EnvArguments = None,
) -> None:
    """Run agents over a suite and write the leaderboard.

    By default, every built-in tabular agent runs on the paper suite.
    """
    from simudice_bench.runs.benchmark import benchmark

    with resumable():
        results = benchmark(
            named(agents, names),
            suite,
            datasets=datasets,
            episodes=episodes,
            seeds=seeds,
            fresh=fresh,
            jobs=jobs,
            out=out,
            resume=resume,
            timeout=timeout,
            scheduler=scheduler,
            env=open_env_if_named(env, env_arguments),
        )
    conclude(results, out)
