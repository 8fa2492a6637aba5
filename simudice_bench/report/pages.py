"""Writing a results folder's page, README, plots and tables from its stored trials.

Each suite's part is kept in `.progress/`, so that a run makes again only the parts that it changed.
"""

import hashlib
import json
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.resources import files
from itertools import groupby
from typing import Any, TypedDict

import jinja2
import numpy as np
from markupsafe import Markup

from simudice_bench import __version__
from simudice_bench.files import write_atomically
from simudice_bench.progress import progress_bar
from simudice_bench.report import latex, page_data, readme
from simudice_bench.report.presentation import Presentation
from simudice_bench.report.ranking import LEADERS, MOST_LINES, Ranking
from simudice_bench.report.ranking_tables import EXTRA_DIGITS
from simudice_bench.report.shown import PRESENTATIONS, leading_first
from simudice_bench.results.boards import Board
from simudice_bench.results.comparison import NOISE
from simudice_bench.results.folder import Folder
from simudice_bench.results.results import TrackResults, published_trials
from simudice_bench.results.statistics import CONFIDENCE, FEW_SEEDS, student_quantile
from simudice_bench.results.trial_files import telling_bytes
from simudice_bench.results.trials import MethodTrials, Schema

_KEPT = ".progress/pages.json"
_SCRIPTS = (
    *("text", "statistics", "ranking", "selection", "marks", "charts", "latex", "downloads"),
    *("answer", "standings", "curves", "breakdowns", "descriptions", "main"),
)


class Part(TypedDict):
    """What one suite of one track adds to the folder."""

    data: dict[str, Any]  # for the page
    verdicts: list[str]
    markdown: str
    files: dict[str, str]


def prepare_pages(schema: Schema) -> None:
    """Load what the pages need besides a run's own trials, which is most of their cost."""
    for module in "simudice_bench.report.canvas", "matplotlib.backends.backend_svg":
        import_module(module)
    published_trials(schema)
    student_quantile(1)
    _template()


def write_pages(folder: Folder, *, reuse: bool = True) -> dict[Schema, list[MethodTrials]]:
    """Returns the stored trials of each track."""
    with folder.locked():
        stored = {schema: folder.read_all(schema) for schema in PRESENTATIONS}
        kept = _read_kept(folder) if reuse else {}
        parts: dict[str, Part] = {}
        written: dict[str, str] = {}
        tracks, sections = [], [readme.OPENING]
        for shown in (each for schema, each in PRESENTATIONS.items() if stored[schema]):
            found = _track_parts(shown.results(stored[shown.results.schema]), shown, kept)
            parts |= found
            sections += [part["markdown"] for part in found.values()]
            sections.append(readme.glossary_section(shown))
            suites = [part["data"] for part in found.values()]
            panels = shown.further_panels(folder)
            tracks.append(page_data.track_data(shown, panels) | {"suites": suites})
        for part in parts.values():
            written |= part["files"]
        verdicts = [verdict for part in parts.values() for verdict in part["verdicts"]]
        written |= {"index.html": _page(tracks, verdicts), "README.md": "\n".join(sections)}
        folder.write_derived(written)
        if (folder.path / _KEPT).parent.is_dir():
            write_atomically(folder.path / _KEPT, json.dumps(parts))
    return stored


def _read_kept(folder: Folder) -> dict[str, Part]:
    with suppress(OSError, ValueError):
        return json.loads((folder.path / _KEPT).read_bytes())
    return {}


def _track_parts(
    results: TrackResults, shown: Presentation, kept: dict[str, Part]
) -> dict[str, Part]:
    """By their fingerprints. Suites that have the user's methods come first."""
    own, suites = shown.own_names(results), []
    for suite, group in groupby(leading_first(results.boards()), lambda board: board.suites[0]):
        key = suite.replace(" ", "-").replace("+", "-")
        suites.append({key + f"-{n}" * (n > 1): board for n, board in enumerate(group, 1)})
    suites.sort(
        key=lambda boards: own.isdisjoint(m.name for b in boards.values() for m in b.methods)
    )
    parts = {}
    with progress_bar("Pages", len(suites)) as advance:
        for boards in suites:
            mark = _fingerprint(boards, own)
            parts[mark] = kept.get(mark) or _part(boards, results, shown)
            advance()
    return parts


def _part(boards: dict[str, Board], results: TrackResults, shown: Presentation) -> Part:
    own, sections, verdicts = shown.own_names(results), [], []
    written: dict[str, str] = {}
    for key, board in boards.items():
        rival, stem = shown.rival_among(board.methods), shown.prefix + key
        ranking = Ranking(board, shown.metrics[0], rival, results.standings_of)
        sections.append(readme.board_section(ranking, stem, own, shown))
        written |= readme.board_files(ranking, stem, results, shown)
        verdicts += [f"{each} {board.coverage}" for each in readme.verdicts(ranking, own)]
    data = page_data.suite_data(boards, results, shown)
    return Part(data=data, verdicts=verdicts, markdown="\n".join(sections), files=written)


def _fingerprint(boards: dict[str, Board], own: set[str]) -> str:
    """Of all that a suite's part is made from."""
    digest = hashlib.sha256(__version__.encode())
    for key, board in boards.items():
        digest.update(repr((key, board.sizes)).encode())
        for each in board.methods:
            digest.update(
                repr((each.name, each.name in own, each.published, each.identity)).encode()
            )
            for setting in board.sizes:
                digest.update(telling_bytes(each, setting))
    return digest.hexdigest()


def _page(tracks: list[dict[str, Any]], verdicts: list[str]) -> str:
    # Student's quantile is smooth in one over the degrees of freedom, which lies between 0 and 1.
    quantile = np.polynomial.chebyshev.chebinterpolate(lambda x: student_quantile(2 / (x + 1)), 30)
    data = {
        **{"tracks": tracks, "latex": latex.MEASURES, "quantile": quantile.round(12).tolist()},
        **{"confidence": CONFIDENCE, "fewSeeds": FEW_SEEDS, "noise": NOISE},
        **{"extraDigits": EXTRA_DIGITS, "leaders": LEADERS, "mostLines": MOST_LINES},
    }
    return _template().render(
        style=Markup(_source("page.css")),
        script=Markup("\n".join(_source(f"{name}.js") for name in _SCRIPTS)),
        data=data,
        verdicts=verdicts,
        version=__version__,
    )


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.from_string(_source("index.html"))


def _source(name: str) -> str:
    return (files(__package__) / "page" / name).read_text("utf-8")
