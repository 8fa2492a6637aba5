"""index.html in a browser. Its numbers are held to those that Python gets from the trials."""

import io
import math
import re
from urllib.parse import urlencode
from xml.etree import ElementTree

import pandas as pd
import pytest

import simudice_bench as sb
from simudice_bench.data.suites import DEFINITIONS, RANKED_SUITES
from simudice_bench.files import shipped
from simudice_bench.report.styles import method_styles
from support import AWKWARD_NAMES

OWN = ["me/a", "me/b"]
TAXI = "simudice/taxi/eps40-v0"
ROWS = """rows => rows.map(row => [...row.cells].map(cell =>
    (cell.querySelector("span.name") ?? cell).textContent.replace(/[▲▼]/, "").trim()))"""


@pytest.fixture(scope="module")
def results(folder):
    return sb.load_results(folder)


@pytest.fixture(scope="module")
def tab(browser):
    """One for all the tests, since a new one takes longer than a test."""
    page, trouble = browser.new_page(offline=True, has_touch=True), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("dialog", lambda dialog: trouble.append(dialog.dismiss()))
    page.on("request", lambda r: r.url.startswith(("file:", "blob:")) or trouble.append(r.url))
    return page, trouble


@pytest.fixture
def visit(tab, folder):
    page, trouble = tab

    def go(width=1280, place=folder, **selection):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(f"{(place / 'index.html').as_uri()}#{urlencode(selection, doseq=True)}")
        return drawn(page)

    yield go
    assert trouble == []


def drawn(page):
    page.wait_for_function("document.body.dataset.address === location.hash")
    return page


def rows(page, section="standings"):
    return page.locator(f"#{section} tbody tr").evaluate_all(ROWS)


def names(page):
    return [row[1] for row in rows(page)]


def metrics(page):
    return page.locator("#metric option").evaluate_all("options => options.map(o => o.value)")


def download(page, button):
    with page.expect_download() as waiting:
        page.click(f"#{button}", delay=110)  # Chromium drops any download past ten in a second
    return waiting.value.path().read_bytes()


def assert_shows(page, table):
    """`table` is Python's Markdown: rank, name, figure, interval, difference and its interval."""
    lines = [line for line in table.splitlines()[2:] if line.startswith("|")]
    for line, shown in zip(lines, rows(page), strict=True):
        rank, _, *figures = (cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1])
        assert shown[0] == re.sub(r"\((\d+)-(\d+)\)", r"\1 to \2", rank)
        expected = " ".join(figures[:4]).replace("n/a", "").split()
        assert " ".join(shown[2:4]).replace("n/a", "").split()[: len(expected)] == expected


def test_the_first_screen_says_who_is_best_and_where_mine_is(visit, results):
    standings = results.standings("paper")
    best, verdict = standings.index[0], results.compare("mine", "simudice", "paper").verdict
    for width in (1280, 390):
        page = visit(width)
        first, own = page.locator(".card").all()
        assert f"{best} is first, with score {standings.score[best]:.1f}" in first.inner_text()
        assert results.compare(best, "simudice", "paper").verdict in first.inner_text()
        assert f"mine ranks {standings['rank']['mine']} of {len(standings)}" in own.inner_text()
        assert own.locator(".verdict").inner_text() == verdict
        box = own.bounding_box()
        assert box["y"] + box["height"] < 600
    assert page.locator("#standings tr.own span.name").all_inner_texts() == ["mine"]
    assert "conditional on the published episodes" in page.inner_text("#caveats")
    assert "Mine, <b>by me</b>." in page.inner_text("#methods")
    colors = {
        line.get_attribute("data-name"): line.get_attribute("color")
        for line in page.locator("#curves [data-name]").all()
    }
    assert {"mine", "simudice", best} <= colors.keys()
    assert colors == {name: method_styles([name])[name].color for name in colors}


def test_the_standings_are_pythons_to_the_last_column(visit, results):
    page = visit(suite="paper")
    assert_shows(page, results.table(suite="paper"))
    shown = pd.read_csv(io.BytesIO(download(page, "standings-csv")), index_col="agent")
    expected = results.standings("paper")
    assert list(shown.index) == list(expected.index)
    shared = shown.columns.intersection(expected.columns)
    assert {"rank_low", "high", "cvar", "iqm", "improvement", "below_behavior"} <= set(shared)
    for column in shared:
        assert list(shown[column]) == pytest.approx(list(expected[column]), rel=1e-5, abs=1e-6)
    lead = results.compare("mine", "simudice", "paper")
    figures = shown.loc["mine", ["difference", "difference_low", "difference_high"]]
    assert list(figures) == pytest.approx([lead.difference, lead.low, lead.high], rel=1e-6)


def test_every_metric_is_pythons_with_failures_and_unequal_seeds(visit, results):
    reference = AWKWARD_NAMES[2]
    offered = metrics(visit(suite="own-datasets"))
    assert len(offered) == 10
    for metric in offered:
        page = visit(suite="own-datasets", metric=metric, reference=reference)
        assert_shows(page, results.table(datasets=OWN, metric=metric, reference=reference))
    assert "2 trials failed" in page.inner_text(".failure")
    assert page.inner_text(".failure pre") == "=failed, badly"
    assert sorted(names(page)) == sorted(AWKWARD_NAMES)


def test_declared_caches_are_in_a_methods_description(visit):
    described = visit(suite="own-datasets").locator("#methods > div").all_inner_texts()
    (with_caches,) = [text for text in described if "caches" in text]
    assert AWKWARD_NAMES[2] in with_caches
    assert "Declared as caches, which trials may share: priors/<b>." in with_caches
    assert "caches" not in visit(suite="paper").inner_text("#methods")


def test_an_agent_that_a_leaderboard_leaves_out_has_a_link_to_its_own(visit):
    page = visit(suite="own-datasets")
    assert "Your agent mine has not run on all of this" in page.inner_text("#answer")
    page.click("#answer a")
    assert "mine" in names(drawn(page))


def test_the_training_chart_has_each_stored_checkpoint(visit):
    page = visit(place=shipped("leaderboard"), track="estimators")
    points = pd.read_csv(io.BytesIO(download(page, "training-csv"))).set_index(["line", "passes"])
    for line in ("p = 1.5", "p = 2"):
        assert list(points.error[line].index) == [1, 3, 10, 30, 100, 300, 1000]
        assert points.error[line, 1] > points.error[line, 1000]


def test_one_selection_drives_every_table_and_chart(visit, results):
    page = visit()
    page.select_option("#dataset", "taxi/eps40")
    page.select_option("#reference", "cql")
    page.click("#picker summary")
    page.click("#show-none")
    page.locator("#picker-list").get_by_label("mine", exact=True).check()
    page.keyboard.press("Escape")
    chosen = {"agents": ["mine", "cql"], "datasets": TAXI, "reference": "cql"}
    assert_shows(page, results.table(**chosen))
    assert sorted(page.locator("#curves .legend").all_text_contents()) == ["cql", "mine"]
    trials = results.trials.query("agent == 'mine' and dataset == @TAXI")
    means = trials.groupby("episodes").score.mean()
    by_size = next(row for row in rows(page, "sizes") if row[0] == "mine")
    assert [cell.split()[0] for cell in by_size[1:]] == [f"{mean:.1f}" for mean in means]
    points = pd.read_csv(io.BytesIO(download(page, "curves-csv"))).query("agent == 'mine'")
    assert list(points.score) == pytest.approx(list(means), rel=1e-6)
    profile = pd.read_csv(io.BytesIO(download(page, "profile-csv"))).query("agent == 'mine'")
    assert profile.share.iloc[25] == pytest.approx((trials.score > 50).mean(), rel=1e-6)

    page.locator("#sizes").get_by_role("link", name="50", exact=True).tap()
    page.wait_for_selector("#sizes", state="hidden")
    assert_shows(page, results.table(**chosen, episodes=50))
    assert len(rows(page, "pairs")) == 2


def test_back_and_reload_keep_the_controls_and_the_numbers_together(visit, results):
    page = visit()
    page.select_option("#suite", "suboptimal")
    page.goto("about:blank")
    page.go_back()
    assert drawn(page).input_value("#suite") == "suboptimal"
    assert_shows(page, results.table(suite="suboptimal"))

    page.select_option("#suite", "paper")
    page.select_option("#dataset", "taxi/eps40")
    page.reload()
    assert drawn(page).input_value("#dataset") == "taxi/eps40"
    assert_shows(page, results.table(datasets=TAXI))
    page.go_back()
    page.go_back()
    assert drawn(page).input_value("#suite") == "suboptimal"
    assert_shows(page, results.table(suite="suboptimal"))


def test_an_address_that_names_nothing_here_shows_the_default(visit, results):
    page = visit(
        suite="x", dataset="y", episodes=7, metric="z", reference="<b>", show="q", sort="-"
    )
    assert set(names(page)) == set(results.standings("paper").index)


@pytest.mark.parametrize("track", ["agents", "estimators"])
def test_a_heading_sorts_the_best_first_from_the_keyboard(visit, track):
    # With equal seeds, the paired leads are in the order of the means.
    shown = ["plan-or-clone", "cql", "simudice", "dyna-q"] if track == "agents" else []
    for heading in ("#sort-rank", "#sort-value", "#sort-lead"):
        page = visit(track=track, show=shown)
        best_first = names(page)
        page.focus(heading)
        page.keyboard.press("Enter")
        assert names(page)[0] == best_first[0]
        page.keyboard.press("Enter")  # the heading has kept the focus
        assert names(page)[0] == best_first[-1]
    page.focus("#dataset")
    page.keyboard.press("ArrowDown")
    assert "taxi%2Feps10" in page.url


def test_a_small_difference_is_readable_or_a_tie(visit, results):
    page = visit(dataset="taxi/eps10")
    table = rows(page, "pairs")
    for first, *cells in table[:3]:
        for (second, *_), cell in zip(table, cells, strict=True):
            if first != second:
                lead = results.compare(first, second, datasets="simudice/taxi/eps10-v0")
                text = "0.0000" if cell == "tie" else cell.split()[0]
                last_digit = 10.0 ** -len(text.partition(".")[2])
                assert math.isclose(float(text), lead.difference, abs_tol=last_digit)
    for _, *cells in table:
        for cell in filter(re.compile(r"\d").search, cells):
            assert re.search("[1-9]", cell), cell


def test_row_names_stay_clear_on_a_phone(visit):
    page = visit(390)
    for section in ("standings", "pairs"):
        page.locator(f"#{section} thead").scroll_into_view_if_needed()
        covered = page.locator(f"#{section} .scroll").evaluate("""frame => {
            frame.scrollLeft = 170;
            return [...frame.querySelectorAll("th.name")].slice(0, 3).filter(cell => {
                cell.scrollIntoView({block: "center"});
                const box = cell.getBoundingClientRect();
                return !cell.contains(document.elementFromPoint(box.right - 9, box.y + 9));
            }).length;
        }""")
        assert covered == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.locator("body [title], body title").count() == 0  # which only hovering shows


def test_downloads_are_pythons_tables_and_whole_charts(visit, results, typeset):
    reference = AWKWARD_NAMES[2]
    page = visit(suite="own-datasets", reference=reference)
    tables = [download(page, f"{each}-tex").decode() for each in ("standings", "sizes", "datasets")]
    for kind, table in zip(("standings", "sizes", "datasets"), tables, strict=True):
        assert table == results.table(kind, datasets=OWN, reference=reference, format="latex")
    assert "Training" in tables[0] and " & 90.0 \\" in tables[0]
    assert f"\n'{AWKWARD_NAMES[1]}," in download(page, "standings-csv").decode()
    chart = ElementTree.fromstring(download(page, "curves-svg"))
    assert {*AWKWARD_NAMES, "Episodes of data"} <= set(chart.itertext())
    assert download(page, "curves-png").startswith(b"\x89PNG")
    assert typeset([*tables, download(visit(suite="paper"), "pairs-tex").decode()]) == []


def test_estimators_have_ranks_and_leads_under_the_same_selection(visit, folder):
    page, results = visit(dataset="taxi/eps40", episodes=20), sb.load_ope_results(folder)
    page.click("#track-estimators")
    assert drawn(page).input_value("#dataset") == "taxi/eps40"
    assert_shows(page, results.table(datasets=TAXI, episodes=20))
    assert page.locator("#standings tr.own span.name").all_inner_texts() == ["guess"]
    marked = page.locator("#standings th:has(.badge:text('needs prob')) span.name")
    needing = {name for name in names(page) if results.find(name).identity["needs_behavior"]}
    assert set(marked.all_inner_texts()) == needing > set()
    offered = metrics(page)
    assert len(offered) == 7
    for metric in offered:
        page = visit(track="estimators", metric=metric, reference="dualdice")
        shown = pd.read_csv(io.BytesIO(download(page, "standings-csv")), index_col="estimator")
        table = results.table(metric=metric, reference="dualdice", format="csv")
        expected = pd.read_csv(io.StringIO(table), index_col="estimator")
        for column in (metric, "low", "difference_high"):
            figures = shown[column][expected.index]
            assert list(figures) == pytest.approx(list(expected[column]), abs=1e-5, nan_ok=True)


def test_the_published_page_is_small_and_has_every_suite(visit):
    place = shipped("leaderboard")
    assert (place / "index.html").stat().st_size < 5_000_000
    results = sb.load_results(place)
    for suite in RANKED_SUITES:
        page = visit(place=place, suite=suite)
        assert_shows(page, results.table(suite=suite))
        assert page.inner_text("#caveats") == DEFINITIONS[suite].caveat
        assert page.locator(".card.own").count() == 0
