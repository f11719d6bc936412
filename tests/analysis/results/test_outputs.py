from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

from helpers.analysis import source
from helpers.analysis.results.histogram import histogram
from helpers.data.tables import files

RESULTS = ["anomaly_score", "is_anomaly", "reason"]


def test_rows_come_back_in_order_and_unchanged(run, make_flows):
    notes = ["007", " padded ", "NA", 'say "hi", twice', "two\r\nlines", "日本語", "", "-", "-1.50"]
    flows = make_flows(attacks=2).astype(str).assign(note=np.resize(notes, 200))
    written = run(flows).text()
    assert list(written) == [*flows, *RESULTS]
    assert written[list(flows)].equals(flows)


def test_streaming_in_small_batches_changes_nothing(run, make_flows, monkeypatch):
    flows = make_flows(300, attacks=9)
    options = ["--alert-rate", 0.1, "--max-train-rows", 150]
    whole = run(flows, *options)
    monkeypatch.setattr(files, "BATCH_BYTES", 900)
    monkeypatch.setattr(source, "SMALL_BATCH_BYTES", 0)
    monkeypatch.setattr(source, "BYTES_IN_MEMORY", 3000)
    pieces = run(flows[:120], flows[120:].iloc[:, ::-1].rename(columns=str.upper), *options)
    for name in ("scores.csv", "alerts.csv"):
        same = ["service", "bytes", "is_anomaly", "reason"]
        assert pieces.text(name)[same].equals(whole.text(name)[same])
    np.testing.assert_allclose(pieces.scores["anomaly_score"], whole.scores["anomaly_score"], 1e-9)


def test_the_order_and_case_of_columns_change_no_score(run, make_flows):
    flows = make_flows(attacks=2)
    other = flows.iloc[:, ::-1].rename(columns=lambda name: f" {name.upper()} ")
    assert run(other).scores["anomaly_score"].equals(run(flows).scores["anomaly_score"])


def test_alerts_are_the_flagged_rows_worst_first(run, make_flows):
    result = run(make_flows(attacks=5), "--alert-rate", 0.1)
    order = result.scores[result.flags].sort_values("anomaly_score", ascending=False, kind="stable")
    expected = result.text().assign(
        source_file="table0.csv", source_row=lambda rows: rows.index + 1
    )
    expected = expected.loc[order.index].reset_index(drop=True).astype(str)
    assert result.text("alerts.csv").equals(expected)


@pytest.mark.parametrize("options", [[], ["--group-by", "service"]])
def test_an_alert_names_its_file_and_row_among_files_of_one_name(
    run, make_flows, tmp_path, options
):
    paths = [tmp_path / day / "conn.csv" for day in ("monday", "tuesday")]
    for seed, path in enumerate(paths):
        path.parent.mkdir()
        make_flows(100, attacks=seed, seed=seed).to_csv(path, index=False)
    result = run(*paths, "--alert-rate", 0.005, *options)
    worst = result.text("alerts.csv").iloc[0]
    assert (worst["source_file"], worst["source_row"]) == (str(paths[1]), "100")
    assert f"{paths[1]}:100" in result.said


def test_alerts_summed_up_by_group(run, make_flows, monkeypatch):
    monkeypatch.setattr(files, "BATCH_BYTES", 2000)
    monkeypatch.setattr(source, "SMALL_BATCH_BYTES", 0)
    flows = make_flows(attacks=5).assign(host=np.resize(["a", "b", "b", "", "c"], 200))
    result = run(flows, "--alert-rate", 0.2, "--group-by", "Host")
    groups, scores = result.text("alerts.csv").set_index("Host"), result.scores
    alerts = scores[result.flags].groupby("host")
    assert groups["alerts"].astype(int).to_dict() == alerts.size().to_dict()
    assert groups["alerts"].astype(int).is_monotonic_decreasing
    assert groups["rows"]["b"] == "80"
    worst = scores.loc[alerts["anomaly_score"].idxmax()].set_index("host")
    assert groups["reason"].to_dict() == worst["reason"].to_dict()
    assert scores["host"][groups["source_row"].astype(int) - 1].tolist() == groups.index.tolist()


def test_a_column_of_the_users_named_reason_is_kept(run, make_flows):
    written = run(make_flows().assign(reason="mine")).text()
    assert list(written)[-4:] == ["reason_2", *RESULTS]
    assert (written["reason_2"] == "mine").all()


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.words = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.words += data


@pytest.mark.parametrize("options", [[], ["--label", "label"]])
def test_text_stays_text(run, make_flows, options):
    texts = [
        "=1+1",
        "+a",
        "-2+3",
        "@SUM(A1)",
        " =A1",
        "<img src=x onerror=f()>",
        "\x1b[2J",
        "{{7}}",
    ]
    flows = make_flows(attacks=8).assign(**{"=<script>": ["web"] * 192 + texts})
    result = run(flows, "--alert-rate", 0.04, "--group-by", "=<script>", *options)
    expected = ["'" + text for text in texts[:5]] + texts[5:]
    assert result.text()["'=<script>"][192:].tolist() == expected
    for name in ("scores.csv", "alerts.csv"):
        cells = result.text(name).drop(columns="anomaly_score").stack()
        assert not cells.str.match(r"\s*[=+@-]").any()
    page = Page(result.report)
    assert result.report.count("<script") == 1  # The report's own.
    assert not page.tags & {"img", "link", "a"}
    assert not page.attributes & {"src", "href", "onerror"}
    assert "<img src=x onerror=f()>" in page.words
    assert "{{7}}" in page.words
    assert "\x1b" not in result.said


@pytest.mark.parametrize(
    "scores",
    [np.zeros(9), np.arange(9.0), np.array([0, 1, 1, 2, 1e30]), -np.arange(9.0), np.full(3, 5.0)],
)
def test_the_histogram_counts_each_row_on_its_side_of_the_threshold(scores):
    bars = pd.DataFrame(histogram(scores, 1.0).bars)
    counts = bars["title"].str.split().str[0].astype(int)
    assert counts.sum() == len(scores)
    assert counts[bars["flagged"]].sum() == (scores > 1).sum()
    assert bars["height"].between(1, 100).all()


@pytest.mark.parametrize("name", ["o[1]*", "day=3", "a\\b", 'it\'s "here"'])
def test_the_folder_and_the_columns_may_have_any_name(run, make_flows, tmp_path, name):
    flows = make_flows(attacks=2).rename(columns={"service": name, "seconds": "row"})
    result = run(flows, "--out", tmp_path / name / "out", "--group-by", name)
    assert result.text("alerts.csv")["alerts"].astype(int).sum() == 2
    assert (
        run(flows, "--out", result.out).text("alerts.csv")["source_row"].isin(["199", "200"]).all()
    )


def test_the_widest_table_is_reported(run):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 4500)).round(2)).add_prefix("x")
    assert "x4499" in run(rows, "--method", "iforest", "--alert-rate", 0.03).report


def test_every_file_written_is_named(run, make_flows):
    result = run(make_flows(attacks=20), "--label", "label", "--by", "service")
    assert all(path.name in result.said for path in result.out.iterdir())
