"""The results that users get: each track's, with plots and tables for a paper."""

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from simudice_bench.results.folder import Folder
from simudice_bench.results.results import Names, TrackResults
from simudice_bench.results.trials import MethodTrials, Schema
from simudice_bench.tracks import agent_results, estimator_results

if TYPE_CHECKING:
    from simudice_bench.report.canvas import Figure

Sizes = int | Iterable[int] | None


class WithFigures(TrackResults):
    """`agents` are names, of this run's or of published ones; for estimators, it names those.

    `episodes` are dataset sizes. Differences are from `reference`: by default `simudice`, or
    `model-based` for estimators, if it is among those shown.
    """

    def plot(
        self,
        kind: str = "curves",
        agents: Names = None,
        *,
        suite: Names = None,
        datasets: Names = None,
        episodes: Sizes = None,
        metric: str | None = None,
        reference: str | None = None,
        by_dataset: bool = False,
        width: float | None = None,
    ) -> "Figure":
        """A matplotlib figure of "curves", "standings" or "profile", with a panel for each suite.

        `width` is in inches: by default a column's for one panel, and a page's for more.
        """
        from simudice_bench.report import figures

        choice = figures.Choice(agents, suite, datasets, episodes, metric, reference)
        return figures.plot(self, kind, choice, by_dataset, width)

    def table(
        self,
        kind: str = "standings",
        agents: Names = None,
        *,
        suite: Names = None,
        datasets: Names = None,
        episodes: Sizes = None,
        metric: str | None = None,
        reference: str | None = None,
        format: str = "markdown",
    ) -> str:
        """The "standings", or the metric by "datasets" or "sizes", as markdown, latex or csv."""
        from simudice_bench.report import figures

        choice = figures.Choice(agents, suite, datasets, episodes, metric, reference)
        return figures.table(self, kind, choice, format)


class Results(agent_results.Results, WithFigures):
    """Agents' trials."""


class OpeResults(estimator_results.OpeResults, WithFigures):
    """Estimators' trials."""


load_results = Results.load
load_ope_results = OpeResults.load


def prepare_results(schema: Schema, folder: Folder | None) -> None:
    """Do what `results_of_run` needs besides the trials, while those are still running."""
    if folder:
        # Whatever goes wrong here comes up again with the pages, once the trials are stored.
        with suppress(Exception):
            from simudice_bench.report.pages import prepare_pages

            prepare_pages(schema)


def results_of_run(trials: list[MethodTrials], folder: Folder | None) -> Any:
    """A run's results. If it has a folder, this writes the pages there."""
    kind = Results if trials[0].schema == Results.schema else OpeResults
    if folder is None:
        return kind(trials)
    from simudice_bench.report.pages import write_pages

    return kind(trials, beside=write_pages(folder)[kind.schema])
