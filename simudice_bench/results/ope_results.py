"""The off-policy evaluation track's results, beside the published ones that match them."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from simudice_bench.errors import BenchError
from simudice_bench.files import shipped
from simudice_bench.results.folder import Folder
from simudice_bench.results.ope_files import ESTIMATES, TRAINING, read_estimators
from simudice_bench.results.ope_scores import OpeStanding, standing
from simudice_bench.results.ope_trials import COLUMNS, GAMMA, TARGETS, EstimatorTrials, Grid

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class OpeBoard:
    """Estimators on one grid, best first, and the minimax solver's checkpoints for it."""

    grid: Grid
    estimators: list[EstimatorTrials]
    standings: list[OpeStanding]
    training: list[EstimatorTrials]

    @property
    def coverage(self) -> str:
        grid = self.grid
        datasets = f"{len(grid.datasets)} datasets" if grid.datasets[1:] else grid.datasets[0].id
        return (
            f"{datasets}; {', '.join(map(str, grid.sizes))} episodes; {grid.seeds} "
            f"seed{'s' * (grid.seeds > 1)}; {len(TARGETS)} target policies; gamma {GAMMA}."
        )


@dataclass(frozen=True, eq=False, repr=False)
class OpeResults:
    estimators: Sequence[EstimatorTrials]
    training: Sequence[EstimatorTrials] = ()
    beside: Sequence[EstimatorTrials] = ()  # stored by earlier runs, and ranked with these

    def __repr__(self) -> str:
        return f"<OpeResults of {', '.join(each.name for each in self.estimators)}>"

    @cached_property
    def trials(self) -> "pd.DataFrame":
        """One row for each estimate."""
        import pandas as pd

        rows = [(each.name, *row) for each in self.estimators for row in each.rows()]
        return pd.DataFrame(rows, columns=["estimator", *COLUMNS])

    @property
    def failures(self) -> dict[str, Counter[str]]:
        """For each estimator with failed trials, how often each message occurs."""
        counts = {each.name: Counter(filter(None, each.errors.ravel())) for each in self.estimators}
        return {name: messages for name, messages in counts.items() if messages}

    def standings(self) -> "pd.DataFrame":
        """Indexed by estimator, best first. With several grids, the one with the most trials."""
        import pandas as pd

        return pd.DataFrame(self.boards[0].standings).set_index("estimator")

    @cached_property
    def boards(self) -> list[OpeBoard]:
        """One for each grid that was run, largest first, with every estimator that covers it."""
        root = shipped("leaderboard")
        published = read_estimators(root / ESTIMATES, published=True)
        candidates = [*self.estimators, *self.beside, *published]
        checkpoints = [*self.training, *read_estimators(root / TRAINING, published=True)]
        boards = []
        by_size = sorted(self.estimators, key=lambda each: -each.errors.size)
        for grid in dict.fromkeys(each.grid for each in by_size):
            members = _covering(candidates, grid)
            # Errors that differ only by rounding are ordered by name.
            rows = sorted(map(standing, members.values()), key=lambda r: (round(r.error, 7), r[0]))
            training = list(_covering(checkpoints, grid.for_training).values())
            boards.append(OpeBoard(grid, [members[row.estimator] for row in rows], rows, training))
        return boards


def _covering(candidates: Sequence[EstimatorTrials], grid: Grid) -> dict[str, EstimatorTrials]:
    """The first of each name that includes `grid`, cut down to it."""
    found: dict[str, EstimatorTrials] = {}
    for candidate in candidates:
        if part := candidate.on(grid):
            found.setdefault(part.name, part)
    return found


def read_ope_results(folder: Folder) -> OpeResults:
    with folder.locked():
        return OpeResults(*(read_estimators(folder.path / name) for name in (ESTIMATES, TRAINING)))


def load_ope_results(path: str | os.PathLike) -> OpeResults:
    """The off-policy evaluation trials stored in a results folder."""
    results = read_ope_results(Folder(path))
    if not results.estimators:
        raise BenchError(f"{path} holds no estimator's trials. Run `simudice-bench ope` first.")
    return results
