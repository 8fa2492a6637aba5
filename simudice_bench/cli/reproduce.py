"""`simudice-bench reproduce`"""

from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

from simudice_bench.cli.options import engine_options, runs_trials
from simudice_bench.cli.terminal import print_table
from simudice_bench.errors import check_choice
from simudice_bench.studies import STUDIES


@runs_trials(engine_options)
def reproduce(
    study: Annotated[str, typer.Argument(help=f"One of: {', '.join(STUDIES)}.")] = "thesis",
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

    check_choice("study", study, STUDIES)
    module = import_module(STUDIES[study])
    out = out or Path("reproduction" if study == "thesis" else f"reproduction-{study}")
    trials = module.reproduce(Options(out=out, **options), module.SEEDS if seeds is None else seeds)
    heading, table = module.summary(trials)
    print(f"{heading}\n")
    print_table(table)
    print(f"\nFigures and tables: {out / module.PAGE}")
