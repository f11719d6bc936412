"""Build the whole book under the quick profile, and check that it agrees with itself.

It is built on the real files if ANOMALYBOOK_DATA holds them, and otherwise on stand-ins.
"""

import os
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

import nbformat
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

from helpers.book.sources import chapter_names, own_sources
from helpers.evaluation.origin import UNKNOWN
from helpers.report.audit import GRADES
from helpers.report.claims import COLUMNS, KEY
from helpers.report.exhibits import anchor
from helpers.report.papers import studies, study
from helpers.report.records import read_claims, read_records
from helpers.studies.ifrscad.rates import RATES

STAMPS = {"excerpt": "Excerpt:", "simulated": "Simulated data, not a result"}
SHARES = re.compile(r"AUC|TPR$|FPR( at .*)?$|recall|precision|found at|new types at")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.text, self.ids, self.links, self.loads = path.read_text("utf-8"), set(), [], []
        self.feed(self.text)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.ids.add(attributes.get("id"))
        if address := attributes.get("href") or attributes.get("src"):
            (self.links if tag == "a" else self.loads).append(address)


@pytest.fixture(scope="module")
def build(tmp_path_factory, given_data):
    folder = tmp_path_factory.mktemp("quick")
    program = "from helpers.cli import app; app()"
    environment = os.environ | ({"ANOMALYBOOK_DATA": str(given_data)} if given_data else {})
    outcome = subprocess.run(
        [sys.executable, "-c", program, "build", "--profile", "quick"],
        cwd=folder,
        env=environment,
        capture_output=True,
        encoding="utf-8",
    )
    assert outcome.returncode == 0, outcome.stderr
    assert "Warning" not in outcome.stderr
    assert [path.name for path in folder.iterdir()] == ["build"]
    return folder / "build"


@pytest.fixture(scope="module")
def pages(build):
    return {
        path: Page(path) for path in build.glob("html/**/*.html") if "_static" not in path.parts
    }


@pytest.fixture(scope="module")
def exhibits(build):
    records = read_records(build / "results")
    return [e | {"chapter": record.chapter} for record in records for e in record.exhibits.values()]


def table(build, name):
    return pd.read_csv(build / "results" / f"{name}.csv")


def test_all_42_exhibits_have_their_files_and_a_link_from_the_index(build, pages):
    wanted = [(paper, name) for paper, each in studies().items() for name in each.exhibits]
    assert len(wanted) == 42
    linked = {urlsplit(link).fragment for link in pages[build / "html/book/exhibits.html"].links}
    for paper, name in wanted:
        assert anchor(paper, name) in linked
        assert len(table(build, f"{paper}/{name}"))
        for suffix in ["tex"] if name.startswith("table") else ["png", "pdf"]:
            assert (build / "results" / paper / f"{name}.{suffix}").stat().st_size


def test_every_claim_is_measured_by_some_chapter_and_none_is_tested(build):
    claims = table(build, "claims")
    assert list(claims) == COLUMNS
    assert not claims.duplicated(KEY).any()
    # Quick never has KDD'99's full file.
    assert claims.loc[claims["data"].isna(), "id"].tolist() == ["table_1/kdd99/rows"]
    assert set(claims["verdict"]) == {"not tested"}
    assert claims.loc[claims["data"] == "simulated", "measured"].isna().all()


def test_rates_are_in_range(build):
    checked = 0
    for paper in ("beth", "ifrscad", "head_to_head"):
        for path in build.glob(f"results/{paper}/*.csv"):
            shares = pd.read_csv(path).select_dtypes("number").filter(regex=SHARES.pattern)
            assert not ((shares < 0) | (shares > 1 + 1e-9)).any(axis=None), path
            checked += shares.count().sum()
    assert checked > 1000
    for number in range(1, 5):
        assert table(build, f"fcbct/figure_{number}")["mean"].between(0, 100).all()
    claims = read_claims(build / "results").dropna(subset="measured")
    assert claims.query("kind == 'rate'")["measured"].between(-1, 1).all()
    assert claims.query("kind == 'percent'")["measured"].between(0, 100).all()


@pytest.mark.parametrize(("figure", "source"), [("figure_1", "table_s3"), ("figure_3", "table_s5")])
def test_beth_figures_equal_their_tables(build, figure, source):
    plotted = table(build, f"beth/{figure}")
    assert_frame_equal(plotted, table(build, f"beth/{source}")[plotted.columns])


@pytest.mark.parametrize(("figure", "column"), [("figure_2", "FPR"), ("figure_3", "Accuracy")])
def test_fcbct_figures_equal_table_4(build, figure, column):
    plotted = table(build, f"fcbct/{figure}").set_index(["dataset", "method"])["mean"]
    printed = table(build, "fcbct/table_4").set_index(["Data set", "Method"])[column]
    assert_series_equal(plotted[printed.index], printed, check_names=False)


@pytest.mark.parametrize("number", range(2, 14))
def test_ifrscad_figures_equal_their_tables(build, number):
    keys, source = ["method", "attributes"], "table_2" if number < 8 else "table_3"
    plotted = table(build, f"ifrscad/figure_{number}").set_index(keys)["measured"]
    printed = table(build, f"ifrscad/{source}").set_index(keys)[RATES[(number - 2) % 6]]
    assert_series_equal(plotted, 100 * printed, check_names=False, check_like=True)


def test_exhibits_are_stamped_wherever_data_is_not_official(build, pages, exhibits):
    assert STAMPS.keys() & {entry["data"] for entry in exhibits}
    for entry in exhibits:
        name = f"{entry['paper']}/{entry['exhibit']}"
        page = pages[build / "html" / "notebooks" / f"{entry['chapter']}.html"].text
        shown = page.partition(f'id="{anchor(entry["paper"], entry["exhibit"])}"')[2]
        caption = re.search(r'<p class="exhibit-caption">.*?</p>', shown, re.DOTALL)[0]
        statuses = set(table(build, name)["data"])
        if entry["data"] in STAMPS:
            assert STAMPS[entry["data"]] in caption, name
            assert entry["data"] in statuses or not statuses, name
            latex = build / "results" / f"{name}.tex"
            assert not latex.exists() or STAMPS[entry["data"]] in latex.read_text("utf-8"), name
        else:
            assert 'class="stamp"' not in caption, name


def test_every_exhibit_knows_its_data(build):
    for record in read_records(build / "results"):
        assert UNKNOWN.fingerprint not in record.sources, record.chapter


def test_simulated_numbers_are_never_set_beside_the_papers(build, exhibits):
    for entry in exhibits:
        frame = table(build, f"{entry['paper']}/{entry['exhibit']}")
        frame = frame[frame["data"] == "simulated"]
        if "measured" in frame:
            frame = frame.dropna(subset="measured")
        assert frame.filter(regex="reported$").isna().all(axis=None), entry


def test_no_page_asks_another_host_and_no_link_is_dead(build, pages):
    for path, page in pages.items():
        assert not [address for address in page.loads if urlsplit(address).netloc], path
        for address in map(urlsplit, page.links + page.loads):
            if not address.scheme:
                target = (path.parent / unquote(address.path)).resolve() if address.path else path
                assert target.exists(), (path, address.path)
                if address.fragment and target in pages:
                    assert unquote(address.fragment) in pages[target].ids, (path, address)
    for sheet in build.glob("html/_static/**/*.css"):
        assert not re.search(r"(url\(|@import )['\"]?(https?:)?//", sheet.read_text("utf-8")), sheet


def test_each_chapter_offers_its_notebook_and_shows_no_raw_parameters(build, pages):
    for chapter in chapter_names(own_sources()):
        page = pages[build / "html" / "notebooks" / f"{chapter}.html"]
        assert f"../_sources/notebooks/{chapter}.ipynb" in page.links
        assert "injected-parameters" not in page.text
        offered = nbformat.read(build / "html/_sources/notebooks" / f"{chapter}.ipynb", 4)
        for cell in offered.cells:
            tags = cell.metadata.get("tags", ())
            assert "parameters" not in tags or "hide-input" in tags


def test_default_parameters_are_the_papers_settings(build):
    for record in read_records(build / "results"):
        if (paper := record.chapter.partition("_")[0]) in studies():
            specified = study(paper).settings
            for name in record.settings.keys() & specified.keys():
                assert record.settings[name] == specified[name], (record.chapter, name)


def test_no_exhibit_or_claim_is_made_twice_and_each_claim_has_its_evidence(build, exhibits):
    names = [(entry["paper"], entry["exhibit"]) for entry in exhibits]
    assert len(names) == len(set(names))
    records = read_records(build / "results")
    claims = [(c["paper"], c["id"]) for record in records for c in record.claims.values()]
    assert len(claims) == len(set(claims))
    for record in records:
        for entry in *record.claims.values(), *record.findings.values():
            assert (entry["paper"], entry["shown_in"]) in names, entry


@pytest.mark.parametrize("paper", studies())
def test_each_paper_has_its_readings_its_audit_and_its_place_on_the_front_page(build, pages, paper):
    assert table(build, f"{paper}/readings")["reading"].nunique() > 4
    assert set(table(build, f"{paper}/audit")["grade"]) <= set(GRADES)
    front = pages[build / "html/book/intro.html"]
    assert f"../notebooks/scorecard.html#account-{paper}" in front.links


def test_nothing_published_holds_a_local_path(build):
    for path in build.glob("html/**/*"):
        if path.suffix in {".json", ".html", ".ipynb", ".csv"} and "_static" not in path.parts:
            text = path.read_text("utf-8")
            assert str(build.parent) not in text, path
            assert str(own_sources()) + os.sep not in text, path


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


def test_no_page_scrolls_sideways_on_a_phone_or_logs_an_error(browser, pages):
    tab, errors = browser.new_page(viewport={"width": 390, "height": 800}), []
    tab.on("pageerror", lambda error: errors.append((tab.url, error.message)))
    tab.on("console", lambda line: line.type == "error" and errors.append((tab.url, line.text)))
    for path in pages:
        if path.parent.name in {"book", "notebooks"}:
            tab.goto(path.as_uri())
            assert tab.evaluate("document.documentElement.scrollWidth") <= 390, path
    assert not errors


@pytest.mark.parametrize(
    ("query", "place"),
    [
        ("Figure 14", "ifrscad-figure-14"),
        ("fig. 14", "ifrscad-figure-14"),
        ("Table S3", "beth-table-s3"),
        ("F-CBCT Table 4", "fcbct-table-4"),
    ],
)
def test_the_search_finds_an_exhibit_first(browser, build, query, place):
    tab = browser.new_page()
    tab.goto(f"{(build / 'html/search.html').as_uri()}?q={query}")
    first = tab.locator("ul.search li a").first
    assert first.get_attribute("href").endswith(f"#{place}")
    assert f" {query.split()[-1]} in “" in first.inner_text()


def test_no_table_is_clipped_on_a_laptop(browser, pages):
    tab = browser.new_page(viewport={"width": 1280, "height": 800})
    clipped = "all => all.filter(t => t.scrollWidth > t.clientWidth + 8).map(t => t.parentNode.id)"
    for path in pages:
        if path.parent.name == "notebooks":
            tab.goto(path.as_uri())
            assert tab.eval_on_selector_all(".exhibit-table", clipped) == [], path


def test_printing_loses_no_row(browser, build):
    tab = browser.new_page()
    tab.goto((build / "html/notebooks/beth_models.html").as_uri())
    tab.emulate_media(media="print")
    tab.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert tab.locator("details.claims:not([open])").count() == 0
    clipped = "tables => tables.filter(table => table.scrollHeight > table.clientHeight + 1).length"
    assert tab.locator(".exhibit-table.long").count() > 0
    assert tab.eval_on_selector_all(".exhibit-table", clipped) == 0
