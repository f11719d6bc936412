import re
from dataclasses import replace

import matplotlib.pyplot as plt
import pandas as pd
import pytest

from helpers.data import Source
from helpers.report import Chapter
from helpers.report import chapter as chapter_module
from helpers.report.papers import reported_numbers, studies
from helpers.report.scorecard import Scorecard
from helpers.report.summary_figure import summary_figure
from helpers.report.tables import to_html

OFFICIAL = Source("Iris", "official", "a", file="iris.data", rows=150)
EXCERPT = Source("BETH", "excerpt", "b", "anomalybook data get beth")
SIMULATED = Source("KDD'99", "simulated", "c")
TABLE = pd.DataFrame({"x": [1]})


@pytest.fixture
def card(tmp_path, monkeypatch):
    """F-CBCT has a conclusion of each kind and one number; BETH ran on an excerpt."""
    monkeypatch.setenv("ANOMALYBOOK_RESULTS", str(tmp_path))
    monkeypatch.setattr(chapter_module, "publish_display_data", lambda _: None)
    chapter = Chapter("fcbct_comparison")
    chapter.table("table_4", TABLE, '"Rates" <b>', data=OFFICIAL)
    bounds = reported_numbers("fcbct").query("exhibit == 'conclusion' and comparable == 'yes'")
    bounds = bounds[bounds["kind"] == "above"].head(3)
    measured = bounds[["id"]].assign(
        measured=bounds["reported"],
        low=bounds["reported"] + [1, -2, -1],
        high=bounds["reported"] + [2, -1, 1],
    )
    chapter.claims("conclusion", measured, data=OFFICIAL)
    accuracy = pd.DataFrame({"row": ["F-CBCT"], "metric": "Accuracy", "measured": 87.0})
    chapter.claims("abstract", accuracy, data=OFFICIAL)
    chapter.finding("Answer", "It works in part.", data=OFFICIAL)
    chapter.finding("gap", "It trails.", data=OFFICIAL)
    chapter.finding("variant", "Ours leads.", data=OFFICIAL, ours=True)
    chapter.finding("made_up", "It is perfect.", data=SIMULATED)
    chapter = Chapter("beth_models")
    area = pd.DataFrame({"id": ["conclusion/four-find-evil"], "measured": 1.0})
    chapter.claims("conclusion", area, data=EXCERPT)
    chapter.claims("abstract", {"abstract/four-evil-pr/lowest": 1.0}, data=EXCERPT)
    chapter.finding("Answer", "It works.", data=EXCERPT)
    chapter.finding("evil", "It finds them.", data=EXCERPT, shown_in="table_s5")
    return Scorecard(tmp_path)


def test_tested_papers_come_first_and_the_others_say_why_not(card):
    assert card.papers == ["fcbct", "beth", "ifrscad"]
    assert card.answer("fcbct") == "It works in part."
    assert "only an excerpt of the data. `anomalybook data get beth`" in card.answer("beth")
    assert "has not run" in card.answer("ifrscad")


@pytest.mark.parametrize("paper", studies())
def test_an_account_has_its_four_parts(card, paper):
    headings = re.findall(r"^\*\*(.+?)\.\*\*", card.account(paper), re.MULTILINE)
    assert headings == ["The claim", "What we did", "What we found", "What would change our mind"]


def test_a_verdict_names_its_file_and_links_to_its_evidence(card):
    table, files = card.verdicts("fcbct", "conclusion")
    row = table.query("file != ''").head(1)
    assert files.startswith("Measured on iris.data (150 rows).")
    link = '<a href="../notebooks/fcbct_comparison.html#fcbct-table-4">holds</a>'
    assert link in to_html(row, 3, "")


def test_verdicts_on_different_files_each_get_a_letter(card):
    wine = replace(OFFICIAL, name="UCI Wine", file="wine.data", rows=178, fingerprint="wine")
    conclusions = reported_numbers("fcbct").query("exhibit == 'conclusion'")
    last = pd.DataFrame({"id": conclusions["id"].tail(1), "measured": 1.0})
    Chapter("fcbct_membership").claims("conclusion", last, data=wine)
    table, files = Scorecard(card.results).verdicts("fcbct", "conclusion")
    assert files.startswith("Measured on A: iris.data (150 rows). B: wine.data (178 rows).")
    assert table["on"].iloc[-1] == "B"


def test_the_front_page_has_the_answers_and_no_account_has_a_stand_in(card):
    page = card.front_page()
    assert page.index("It works in part.") < page.index("Not tested") < page.index("Ours leads.")
    assert "It works." not in page
    assert "*On an excerpt, so no verdict.* It finds them." in card.account("beth")
    assert "Not tested on the excerpt BETH" in card.verdicts("beth", "conclusion")[1]
    assert "- **gap.** It trails." in card.account("fcbct")
    assert "perfect" not in page + card.account("fcbct")


def test_the_picture_shows_only_tested_values(card):
    figure, plotted = summary_figure(card, "fcbct")
    plt.close(figure)
    assert plotted["measured"].tolist() == [87.0]


def test_the_index_links_what_was_built(card):
    page = card.index_page()
    assert 'fcbct-table-4">Table 4</a>: "Rates" &lt;b&gt;' in page
    assert page.count("not in this build") == 41
