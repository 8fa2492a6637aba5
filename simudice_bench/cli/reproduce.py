"""`simudice-bench reproduce`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from simudice_bench.cli.options import engine_options, runs_trials, with_options
from simudice_bench.cli.terminal import print_table
from simudice_bench.errors import check_choice


@runs_trials
@with_options(engine_options)
def reproduce(
    study: Annotated[str, typer.Argument(help="thesis, safe-improvement or dualdice.")] = "thesis",
    out: Annotated[
        Path | None,
        typer.Option(
            help="The folder for the plots and tables.",
            show_default="reproduction for the thesis, else reproduction-STUDY",
        ),
    ] = None,
    seeds: Annotated[
        int | None,
        typer.Option(
            help="Seeds, each with freshly collected episodes.", show_default="the study's own"
        ),
    ] = None,
    **options: Any,
) -> None:
    """Rerun a paper's experiments, and write their figures and tables.

    By default, those of the SimuDICE thesis. Each study takes under a minute on two cores.
    """
    from simudice_bench.harness.options import Options
    from simudice_bench.studies.dualdice.reproduction import DUALDICE_STUDY
    from simudice_bench.studies.safe_improvement.reproduction import SAFETY_STUDY
    from simudice_bench.studies.thesis.reproduction import THESIS_STUDY

    studies = {"thesis": THESIS_STUDY, "safe-improvement": SAFETY_STUDY, "dualdice": DUALDICE_STUDY}
    check_choice("study", study, studies)
    chosen = studies[study]
    out = out or Path("reproduction" if study == "thesis" else f"reproduction-{study}")
    trials = chosen.reproduce(Options(out=out, **options), chosen.seeds if seeds is None else seeds)
    heading, table = chosen.summary(trials)
    print(f"{heading}\n")
    print_table(table)
    print(f"\nFigures and tables: {out / chosen.page}")
