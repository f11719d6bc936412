"""Build the whole book under the quick profile, and check that it agrees with itself.

It is built on the real files if ANOMALYBOOK_DATA holds them, and otherwise on stand-ins.
"""

import json
import os
import re
import subprocess
import sys
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

import nbformat
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

from helpers.book.sources import chapter_names, own_sources
from helpers.report.claims import COLUMNS, KEY
from helpers.report.exhibits import PAPER_EXHIBITS, anchor
from helpers.report.records import read_claims, read_records
from helpers.studies.ifrscad.protocol import RATES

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
    return [entry | {"chapter": record.chapter} for record in records for entry in record.exhibits]


def table(build, name):
    return pd.read_csv(build / "results" / f"{name}.csv")


def test_all_42_exhibits_have_their_files_and_a_link_from_the_scorecard(build, pages):
    wanted = [(paper, name) for paper, names in PAPER_EXHIBITS.items() for name in names]
    assert len(wanted) == 42
    linked = {
        urlsplit(link).fragment for link in pages[build / "html/notebooks/scorecard.html"].links
    }
    for paper, name in wanted:
        assert anchor(paper, name) in linked
        assert len(table(build, f"{paper}/{name}"))
        for suffix in ["tex"] if name.startswith("table") else ["png", "pdf"]:
            assert (build / "results" / paper / f"{name}.{suffix}").stat().st_size


def test_every_claim_is_measured_by_some_chapter_and_none_is_tested(build):
    claims = table(build, "claims")
    assert list(claims) == COLUMNS
    assert not claims.duplicated(KEY).any()
    # The quick profile tries only two of Kitsune's five numbers of attributes.
    unmeasured = claims[claims["data"].isna()]
    assert unmeasured["row"].str.contains("(?:25|50|100) attributes").all()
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


def test_ifrscad_has_the_same_rates_in_its_two_chapters(build):
    alone = table(build, "ifrscad/table_2_own_rows").query("source == 'measured'")
    among_six = table(build, "ifrscad/table_2").query("method == 'IFRSCAD'")
    assert_frame_equal(*(rows.set_index("attributes")[list(RATES)] for rows in (alone, among_six)))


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
        if record.settings:
            path = own_sources() / "src/helpers/report/settings" / f"{record.chapter}.json"
            assert record.settings == json.loads(path.read_text("utf-8"))


def test_only_the_tour_is_stored_with_outputs():
    for chapter in chapter_names(own_sources()):
        cells = nbformat.read(own_sources() / "notebooks" / f"{chapter}.ipynb", 4).cells
        for cell in cells:
            checked = "nbval-check-output" in cell.metadata.get("tags", ())
            assert bool(cell.get("outputs")) == checked
            assert chapter == "tour" or not checked
