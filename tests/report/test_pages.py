import csv
import os
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt
from markupsafe import escape

from simudice_bench.files import shipped
from simudice_bench.report.pages import write_pages
from simudice_bench.results.folder import Folder
from support import made_up_trials

NAMES = ["</script><img src=x onerror=alert(1)>", "=1+2|[a](b)/*c*", "智能体 $x_1$ & 50%\\"]


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("pages"))
    folder.claim()
    for name, a, b in zip(NAMES, (80, 50, 9), (70, 20, 30), strict=True):
        noise = np.array([[0, 1, 2], [3, 5, 4]])
        folder.write_agent(made_up_trials(name, {"me/a-v0": a + noise, "me/b-v0": b + noise}))
    write_pages(folder)
    return folder.path


def test_names_stay_text_in_markdown(pages):
    html = MarkdownIt("commonmark").enable("table").render((pages / "README.md").read_text("utf-8"))
    for name in NAMES:
        assert f'left">{escape(name)}</td>' in html


def test_names_stay_text_in_plots(pages):
    plot = ElementTree.parse(pages / "plots/curves-own-datasets.svg")
    assert set(NAMES) <= {node.text for node in plot.iter("{http://www.w3.org/2000/svg}text")}


def test_names_stay_text_in_csv_and_latex(pages):
    with (pages / "tables/standings-own-datasets.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [row["agent"] for row in rows] == [NAMES[0], f"'{NAMES[1]}", NAMES[2]]
    assert [row["score"] for row in rows] == ["77.5", "37.5", "22"]
    latex = (pages / "tables/standings-own-datasets.tex").read_text("utf-8")
    assert r"智能体 \$x\_1\$ \& 50\%\textbackslash{} & 22.0" in latex
    assert r"=1+2\textbar{}{[}a{]}(b)/{*}c{*} & 37.5" in latex


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if program is None and "CI" not in os.environ:
        pytest.skip("needs chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


def visit(browser, file, width=1280):
    """The page, and a list that gathers its errors, dialogs and further requests."""
    page, trouble = browser.new_page(viewport={"width": width, "height": 800}, offline=True), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("dialog", lambda dialog: trouble.append(dialog.dismiss()))
    page.on("request", lambda sent: sent.is_navigation_request() or trouble.append(sent.url))
    page.goto(file.as_uri())
    return page, trouble


def agents(page):
    return page.locator(".view:visible .standings td:nth-child(2)").all_text_contents()


def test_sorting_filtering_and_picking_out(browser, pages):
    page, trouble = visit(browser, pages / "index.html")
    assert agents(page) == NAMES
    assert page.locator(".view:visible .matrix td").all_text_contents()[1:4] == [
        *("", "▲ +40.0", "▲ +55.5")
    ]
    page.select_option("#dataset", label="me/b-v0")
    assert agents(page) == [NAMES[0], NAMES[2], NAMES[1]]
    page.select_option("#dataset", label="me/a-v0")
    score = page.locator(".view:visible .standings").get_by_role("button", name="Score", exact=True)
    score.click()
    score.click()
    assert agents(page) == NAMES[::-1]

    chart = page.locator(".view:visible .charts > svg").first
    assert (chart.locator(".band").count(), chart.locator(".reference").count()) == (3, 3)
    page.locator(".view:visible .legend button").first.click()
    assert chart.locator("g[data-line]:not(.faded) title").all_text_contents() == NAMES[:1]
    assert trouble == []


def test_the_published_page_has_every_suite_and_fits_a_phone(browser):
    page, trouble = visit(browser, shipped("leaderboard") / "index.html", width=360)
    for suite in ("paper", "stochastic", "suboptimal"):
        page.select_option("#suite", label=suite)
        assert f"of the {suite} suite" in page.locator(".view:visible .coverage").inner_text()
        assert "simudice" in agents(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert trouble == []
