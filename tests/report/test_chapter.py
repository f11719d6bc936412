import re
from dataclasses import replace

import matplotlib.pyplot as plt
import pandas as pd
import pytest

from helpers.data import load_uci
from helpers.data.dataset import Source
from helpers.evaluation.origin import with_origin
from helpers.evaluation.splits import folds
from helpers.evaluation.trial import run_trials
from helpers.report import Chapter
from helpers.report import chapter as chapter_module
from helpers.report.cells import as_cells
from helpers.report.claims import DEPENDS
from helpers.report.records import read_records

OFFICIAL = Source("KDD'99", "official", "a")
SIMULATED = Source("BETH", "simulated", "b", "anomalybook data get beth")
FRAME = pd.DataFrame({"name": ["<b>50% & α_1</b>", "[x]"], "rate": [0.123456, None]})


@pytest.fixture(autouse=True)
def shown(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outputs = []
    monkeypatch.setattr(chapter_module, "publish_display_data", outputs.append)
    return outputs


def test_a_table_is_written_exactly_and_shown_as_text(shown):
    chapter = Chapter("ifrscad_rules")
    chapter.table("table_2", FRAME, "Rates.", data=[OFFICIAL, SIMULATED])
    written = pd.read_csv("notebook-results/ifrscad/table_2.csv")
    pd.testing.assert_frame_equal(written, FRAME.assign(data="simulated"))
    latex = (chapter.results / "ifrscad" / "table_2.tex").read_text()
    assert r"$<$b$>$50\% \& $\alpha$\_1$<$/b$>$ & 0.1235 \\" in latex
    assert r"{[}x{]} & undefined \\" in latex
    assert "Simulated data, not a result: BETH." in latex
    assert "&lt;b&gt;50%" in shown[-1]["text/html"]


@pytest.mark.parametrize(("source", "stamps"), [(OFFICIAL, 0), (SIMULATED, 2)])
def test_a_figure_gets_its_files_and_its_stamp(source, stamps):
    chapter = Chapter("beth_data")
    figure, _ = plt.subplots()
    chapter.figure("figure_1", figure, FRAME, "Rates.", data=source)
    assert {path.suffix for path in chapter.results.glob("beth/figure_1.*")} == {
        ".csv",
        ".png",
        ".pdf",
    }
    assert len(figure.texts) == stamps


def test_simulated_numbers_are_never_set_beside_the_papers():
    chapter = Chapter("ifrscad_rules")
    assert chapter.reported("table_2", data=SIMULATED).empty
    assert len(chapter.reported("table_2", data=OFFICIAL)) == 6 * 3 * 6 + 1


@pytest.mark.parametrize(
    ("profile", "alpha", "expected"),
    [
        ("standard", 0.4, "reproduced"),
        ("standard", None, "reproduced"),
        ("standard", 0.8, "not tested"),
        ("quick", 0.4, "not tested"),
    ],
)
def test_a_changed_setting_tests_no_claim(profile, alpha, expected):
    measured = pd.DataFrame({"row": ["KDD'99"], "metric": "attributes", "measured": 41})
    Chapter("ifrscad_rules", profile, alpha=alpha).claims("table_1", measured, data=OFFICIAL)
    claims = pd.read_csv("notebook-results/claims.csv").dropna(subset="measured")
    assert claims["verdict"].tolist() == [expected]


def test_an_earlier_quick_result_is_not_passed_off_as_a_later_runs(shown):
    measured = pd.DataFrame({"row": ["KDD'99"], "metric": "attributes", "measured": 41})
    result = with_origin(measured, Chapter("ifrscad_rules", "quick").origin.of(OFFICIAL))
    chapter = Chapter("ifrscad_rules", "standard")
    chapter.table("table_1", result, "Counts.")
    assert "Run with the quick profile." in shown[-1]["text/html"]
    chapter.claims("table_1", result)
    assert set(pd.read_csv("notebook-results/claims.csv")["verdict"]) == {"not tested"}


def test_running_cells_again_changes_nothing():
    measured = pd.DataFrame({"row": ["KDD'99"], "metric": "attributes", "measured": 41})
    records = []
    for _ in range(2):
        chapter = Chapter("ifrscad_rules")
        chapter.table("table_1", measured, "Counts.", data=OFFICIAL)
        chapter.claims("table_1", measured, data=OFFICIAL)
        records.append(read_records(chapter.results))
    Chapter("ifrscad_rules")
    assert records[0] == records[1] == read_records(chapter.results)


def test_a_readers_own_chapter_takes_any_settings():
    chapter = Chapter("my_logs", alpha=0.3)
    chapter.table("rates", FRAME, "Rates.", data=None)
    assert chapter.settings.alpha == 0.3
    assert (chapter.results / "my_logs" / "rates.csv").exists()


def test_the_papers_value_stands_beside_ours(shown):
    chapter = Chapter("beth_models")
    frame = pd.DataFrame({"model": ["a", "b"], "AUC": [0.5, 0.6], "AUC reported": [0.75, None]})
    chapter.table("table_3", frame, "AUCs.", data=OFFICIAL, digits=2)
    assert '0.50<br><span class="reported">(0.75)</span>' in shown[-1]["text/html"]
    latex = (chapter.results / "beth" / "table_3.tex").read_text()
    assert "a & 0.50 (0.75) \\\\\nb & 0.60 \\\\" in latex


def test_readings_get_a_verdict_each_and_the_claim_one_for_all(shown):
    chapter = Chapter("fcbct_readings")
    claim = chapter.reported("abstract", data=OFFICIAL).query("metric == 'Accuracy'").iloc[0]
    frame = pd.DataFrame(
        {
            "id": claim["id"],
            "choice": "K",
            "reading": ["5", "10", "leak"],
            "measured": [87, 96, 97.5],
        }
    ).assign(sound=[True, True, False], low=[86, 94, 97.4], high=[88, 98, 97.6])
    judged = chapter.readings(frame, "Accuracy.", data=OFFICIAL)
    assert judged["verdict"].tolist() == ["worse", "inconclusive", "reproduced"]
    assert len(pd.read_csv(chapter.results / "fcbct" / "readings.csv")) == 3
    chapter.claims("abstract", frame, data=OFFICIAL)
    assert "fails under 1. Turns on several choices" in shown[-1]["text/html"]
    written = pd.read_csv(chapter.results / "claims.csv").set_index("id").loc[claim["id"]]
    assert written[["verdict", "measured", "highest"]].tolist() == [DEPENDS, 87, 96]


def test_a_bound_is_printed_as_one_and_written_as_a_number(shown):
    chapter = Chapter("beth_models")
    aucs = pd.DataFrame({"test sus ROC AUC": 0.9}, ["Gaussian mixture", "DBSCAN"])
    chapter.reproduce("table_s3", as_cells(aucs), "AUCs.", data=OFFICIAL)
    assert re.findall(r"\(([≥ \d.]+)\)", shown[-2]["text/html"]) == ["≥ 0.95", "0.971"]
    assert r"($\ge$ 0.95)" in (chapter.results / "beth" / "table_s3.tex").read_text()
    written = pd.read_csv(chapter.results / "beth" / "table_s3.csv")
    assert written["test sus ROC AUC reported"].tolist() == [0.95, 0.971]


def sizes(chapter, status):
    """Return a table of trials on Iris, passed off as data of some status."""
    iris = load_uci("iris")
    data = replace(iris, source=replace(iris.source, status=status, fingerprint=status))
    trials = run_trials({"k": "kmeans"}, folds(data), chapter.origin)
    return trials.table(lambda trial: {"rows": len(trial.labels)})


def status_of(chapter, frame, **options):
    chapter.table("mine", frame, "Mine.", **options)
    return pd.read_csv(chapter.results / "mine" / "mine.csv")["data"][0]


@pytest.mark.parametrize("status", ["official", "excerpt", "simulated"])
def test_a_table_of_trials_hands_its_status_on_even_through_a_file(status):
    chapter = Chapter("mine")
    sizes(chapter, status).groupby("method")[["rows"]].mean().to_parquet("means.parquet")
    assert status_of(Chapter("mine"), pd.read_parquet("means.parquet")) == status


def test_a_frame_that_carries_nothing_counts_as_simulated():
    chapter = Chapter("mine")
    official = sizes(chapter, "official")
    assert status_of(chapter, FRAME) == "simulated"
    assert status_of(chapter, FRAME, data=None) == "none"
    assert status_of(chapter, FRAME, data=official) == "official"
    assert status_of(chapter, official) == "official"


@pytest.mark.parametrize(
    "mix",
    [
        lambda real, made_up: real.assign(other=made_up["rows"]),
        lambda real, made_up: real[["rows"]] - made_up["rows"].mean(),
        lambda real, made_up: made_up[["rows"]] - real[["rows"]],
        lambda real, made_up: pd.concat([real, made_up]),
        lambda real, made_up: real.merge(made_up, on="fold"),
    ],
)
def test_a_stand_in_cannot_hide_in_an_official_frame(mix):
    chapter = Chapter("mine")
    real, made_up = sizes(chapter, "official"), sizes(chapter, "simulated")
    assert status_of(chapter, mix(real, made_up)) == "simulated"
    assert status_of(chapter, real, data=real) == "official"


@pytest.mark.parametrize(
    ("data", "status", "verdict"),
    [
        (OFFICIAL, "official", "reproduced"),
        (SIMULATED, "simulated", "not tested"),
        (None, "simulated", "not tested"),
    ],
)
def test_a_finding_and_a_plain_number_take_the_data_of_their_evidence(data, status, verdict):
    chapter = Chapter("ifrscad_rules")
    chapter.table("table_1", FRAME, "Counts.", data=data)
    chapter.claims("table_1", {"table_1/kdd99/attributes": 41})
    chapter.finding("Width", "It is wide.")
    (record,) = read_records(chapter.results)
    assert record.findings["Width"]["data"] == status
    assert [claim["verdict"] for claim in record.claims.values()] == [verdict]


@pytest.mark.parametrize(("data", "reported"), [(OFFICIAL, [41, 115]), (SIMULATED, [])])
def test_a_papers_table_is_shown_and_judged_in_one_call(data, reported):
    chapter = Chapter("ifrscad_rules")
    rows = pd.Index(["KDD'99", "Kitsune", "Mine"], name="set")
    cells = as_cells(pd.DataFrame({"attributes": [41, 100, 3], "classes": 2}, rows))
    chapter.reproduce("table_1", cells, "Counts.", data=data)
    table = pd.read_csv(chapter.results / "ifrscad" / "table_1.csv")
    assert list(table) == ["set", "attributes", "attributes reported", "classes", "data"]
    assert table["attributes reported"].dropna().tolist() == reported
    verdicts = [claim["verdict"] for claim in read_records(chapter.results)[0].claims.values()]
    assert verdicts == (["reproduced", "worse"] if reported else ["not tested"] * 2)
    with pytest.raises(ValueError, match="no such cell"):
        chapter.claims("table_1", cells.tail(1), data=data)
