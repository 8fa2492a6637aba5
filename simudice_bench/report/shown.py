"""The tracks that are shown, and the order of the suites."""

from collections.abc import Iterable

from simudice_bench.report.shown_agents import SHOWN_AGENTS
from simudice_bench.report.shown_estimators import SHOWN_ESTIMATORS
from simudice_bench.results.boards import OWN_DATASETS, Board, listed_suites

PRESENTATIONS = {each.results.schema: each for each in (SHOWN_AGENTS, SHOWN_ESTIMATORS)}
_LEADING = ("worlds", "sepsis", "minigrid")


def leading_first(boards: Iterable[Board]) -> list[Board]:
    order = [*_LEADING, *listed_suites(), OWN_DATASETS]
    return sorted(boards, key=lambda board: order.index(board.suites[0]))
