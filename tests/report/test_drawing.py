import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

from simudice_bench import BenchError
from simudice_bench.report.drawing import COLUMN_WIDTH, Axis, Line, Panel, draw, save, svg
from simudice_bench.report.pages import SCORECARDS
from simudice_bench.report.styles import method_styles, style

AWKWARD = ["$x^$ costs $5", "_private", "<b>&amp;", "мой агент", "very-long-name-" * 8]


def figure_of(names):
    x = np.array([5, 50, 500])
    lines = [Line(name, x, x / 10 + i, x / 11, x / 9 + i) for i, name in enumerate(names)]
    axes = Axis("Episodes", log=True, ticks=x), Axis("Score", 0, 100)
    return draw([Panel("$a_$", *axes, lines, {"optimum": 100, "floor": 0})])


def test_names_are_shown_as_written_and_inside_a_column():
    figure = figure_of(AWKWARD)
    texts = list(ElementTree.fromstring(svg(figure)).itertext())
    assert {*AWKWARD[:-1], "$a_$"} <= set(texts)
    assert figure.get_figwidth() == COLUMN_WIDTH
    drawn = figure.get_tightbbox()
    assert drawn.x0 >= 0 and drawn.y0 >= 0
    assert drawn.x1 <= COLUMN_WIDTH and drawn.y1 <= figure.get_figheight()


@pytest.mark.parametrize("form", ["svg", "pdf"])
def test_the_same_figure_gives_the_same_bytes(form, tmp_path):
    before = dict(matplotlib.rcParams)
    save(figure_of(["a", "b"]), tmp_path / f"one.{form}")
    figure_of(["a", "b"]).savefig(tmp_path / f"two.{form}")
    content = (tmp_path / f"one.{form}").read_bytes()
    assert content == (tmp_path / f"two.{form}").read_bytes()
    assert b"Date" not in content and b"dc:date" not in content and b"/Type3" not in content
    assert dict(matplotlib.rcParams) == before


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(BenchError, match=r"\.pdf, \.svg or \.png"):
        save(figure_of(["a"]), tmp_path / "figure.docx")


def test_lines_differ_without_colour():
    names = ["simudice", "cql", "bc", *(f"mine-{i}" for i in range(25))]
    assert len({each[1:] for each in method_styles(names).values()}) == 28
    assert len({each.marker for each in method_styles(names[:7]).values()}) == 7
    assert len({style(place)[1:] for place in range(28)}) == 28


def test_a_colour_depends_on_the_name_alone_and_simudice_keeps_its_own():
    names = [f"agent-{i}" for i in range(100)]
    together = method_styles([*names, "simudice"])
    for name in names:
        assert together[name].color == method_styles([name])[name].color
        assert together[name].color != together["simudice"].color


def test_no_built_in_method_shares_its_colour():
    others = {each.color for each in method_styles(f"mine-{i}" for i in range(100)).values()}
    for scorecard in SCORECARDS.values():
        colors = [each.color for each in method_styles(scorecard.built_in()).values()]
        assert len(set(colors) - others) == len(colors)


def test_matplotlib_is_imported_only_to_draw():
    code = "import sys, simudice_bench.report.drawing; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
