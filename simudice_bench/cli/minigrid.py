"""`simudice-bench datasets rebuild-minigrid`"""

from pathlib import Path
from typing import Annotated

import typer

from simudice_bench.errors import check_choice
from simudice_bench.progress import spinner


def rebuild_minigrid(
    tasks: Annotated[
        list[str] | None,
        typer.Argument(metavar="TASK", help="Such as minigrid-lava.", show_default="all"),
    ] = None,
    freeze: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write the tables under FOLDER/minigrid.")
    ] = None,
) -> None:
    """Search the real MiniGrid environments again, and compare with the shipped tables.

    This needs the minigrid package, and takes about a minute. A difference gives status 1, and
    that table is not written.
    """
    from simudice_bench.envs.minigrid.catalogue import MINIGRID_TASKS, table_file
    from simudice_bench.envs.minigrid.search import search_layouts

    for name in tasks or ():
        check_choice("task", name, MINIGRID_TASKS)
    failed = False
    for name in tasks or MINIGRID_TASKS:
        with spinner(f"Searching {name}"):
            layouts = search_layouts(name)
        found = f"{name}: {len(layouts.layouts):,} states and {len(layouts.views):,} observations"
        if not layouts.checksum.startswith(MINIGRID_TASKS[name].checksum):
            print(f"{found}, which DIFFER from the shipped table. Please report your versions.")
            failed = True
            continue
        if freeze is not None:
            layouts.write(table_file(name, freeze))
        print(f"{found}, as shipped.")
    raise typer.Exit(1 if failed else 0)
