"""The results that users get: each track's, with plots and tables for a paper."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from simudice_bench.results.results import Names, TrackResults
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
