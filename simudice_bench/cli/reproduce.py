"""`simudice-bench reproduce`"""

from pathlib import Path
from typing import Annotated

import typer

from simudice_bench.cli.run import Jobs, Resume, Scheduler, Timeout, resumable
from simudice_bench.cli.terminal import print_table


def reproduce(
    out: Annotated[Path, typer.Option(help="The folder for the plots and tables.")] = Path(
        "reproduction"
    ),
    seeds: Annotated[int, typer.Option(help="Seeds, each with freshly collected episodes.")] = 20,
    jobs: Jobs = None,
    resume: Resume = False,
    timeout: Timeout = None,
    scheduler: Scheduler = None,
) -> None:
    """Rerun the SimuDICE thesis's experiments, with controls.

    Writes Figures 4 to 8, the comparison with the authors' Taxi curves, paired differences and a
    sweep of lambda. Takes a minute or two on two cores.
    """
    from simudice_bench.harness.engine import Options
    from simudice_bench.studies.thesis import reproduction
    from simudice_bench.studies.thesis.published import published_errors
    from simudice_bench.studies.thesis.summary_page import errors_table

    with resumable():
        trials = reproduction.reproduce(Options(jobs, out, resume, timeout, scheduler), seeds)
    print("Mean absolute error in per-step reward, against the authors' Taxi curves:\n")
    print_table(errors_table(published_errors(trials)))
    print(f"\nPlots and paired differences: {out / reproduction.PAGE}")
