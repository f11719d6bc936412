import pandas as pd
import pytest

from helpers.analysis.example import simulated_flows

BEACON, SCAN, UPLOAD = "10.0.0.7", "10.0.0.66", "10.0.0.8"


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("src_ip,dst_ip,dst_port,note\n10.0.0.7,203.0.113.9,443,updates\n", {BEACON}),
        ("SRC_IP;dst_port\n10.0.0.66;\n10.0.0.7;22\n", {SCAN}),
        ("dst_ip\n203.0.113.0/24\n", {BEACON, UPLOAD}),
        ("# Ours\n10.0.0.66  # the scanner\n\n10.0.0.7, 443\n10.0.0.8, 22\n", {BEACON, SCAN}),
        ("dst_ip=203.0.113.9,dst_port=443\n", {BEACON}),
        ("10.0.0.1\n203.0.113.9\n", set()),
        ("", set()),
    ],
)
def test_allow_hides_and_counts(run, make_log, tmp_path, text, hidden):
    (path := tmp_path / "allow.csv").write_text(text)
    result = run(make_log("beacon", "scan", "upload"), "--allow", path)
    shown = result.text("incidents.csv")["src_ip"]
    assert {BEACON, SCAN, UPLOAD} - set(shown) == hidden
    assert f"{len(hidden)} hidden by --allow" in result.said
    assert f"{len(hidden)} hidden by --allow" in result.report.partition("</h1>")[0]


@pytest.mark.parametrize(("host", "left"), [("pc-01", {"pc-04", "pc-09"}), ("pc-09", {"pc-04"})])
def test_to_allow_one_actor_hides_no_other(run, tmp_path, host, left):
    (path := tmp_path / "allow.txt").write_text(host)
    result = run(simulated_flows(5000).drop(columns="label"), "--allow", path, "--no-report")
    assert set(result.text("incidents.csv")["host"]) == left


def test_an_entry_that_matches_nothing_is_named(run, make_log, tmp_path):
    (path := tmp_path / "allow.csv").write_text("10.0.0.66\n10.9.9.9\n")
    result = run(make_log("scan"), "--allow", path)
    assert "no row matches '10.9.9.9'." in result.said
    assert "10.9.9.9" in result.report


def test_incidents_csv_is_an_allow_list_and_alerts_stay(run, make_log):
    log = make_log("beacon", "scan")
    first = run(log)
    second = run(log, "--allow", first.out / "incidents.csv")
    assert second.text("incidents.csv").empty
    assert f"{len(first.text('incidents.csv'))} hidden by --allow" in second.said
    pd.testing.assert_frame_equal(second.text(), first.text())
    assert len(second.text("alerts.csv")) == len(first.text("alerts.csv"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [("src_ip,colour\n1,2\n", "no column 'colour'"), ("10.0.0.0/99\n", "is no network")],
)
def test_a_faulty_allow_list_is_refused(run, make_log, tmp_path, text, cause):
    (path := tmp_path / "allow.csv").write_text(text)
    assert cause in run.fails(make_log(), "--allow", path)
