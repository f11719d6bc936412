import uuid

import numpy as np
import pandas as pd
import pytest

from helpers.analysis.results.incidents import finding

KEY = ["src_ip", "dst_ip", "dst_port"]
BEACON, SCAN = ("10.0.0.7", "203.0.113.9", "443"), ("10.0.0.66", "10.0.0.1", "")
UPLOAD = "10.0.0.8", "203.0.113.5", "80"


def listed(result):
    return result.text("incidents.csv").set_index(KEY)


def test_three_kinds_of_culprit_come_first_with_their_figures(run, make_log):
    log = make_log("beacon", "scan", "upload")
    result = run(log)
    incidents = listed(result)
    assert list(incidents) == ["first", "last", "rows", "anomaly_score", "reason"]
    assert set(incidents.index[:3]) == {BEACON, SCAN, UPLOAD}
    assert incidents["anomaly_score"].astype(float).is_monotonic_decreasing
    beacon, scan, upload = (incidents.T[key] for key in (BEACON, SCAN, UPLOAD))
    times = pd.to_datetime(log.loc[log["dst_ip"] == BEACON[1], "ts"], unit="s").dt.floor("s")
    assert beacon[:3].tolist() == [str(times.min()), str(times.max()), "120"]
    assert beacon["reason"].startswith("recurs about every 1")
    assert scan["reason"].startswith("tried 200 ports; usually 3")
    assert "bytes add up to 3 GB" in upload["reason"]
    assert "10.0.0.66" in result.said


def test_every_flagged_row_is_in_an_incident_and_no_actor_fills_the_list(run, make_log):
    log = make_log("scan", "beacon")
    log.loc[log["src_ip"] == SCAN[0], "bytes"] = np.geomspace(1e5, 1e9, 200).astype(int)
    result = run(log, "--alert-rate", 0.1)
    keys = set(listed(result).index)
    whole_actors = {source for source, *others in keys if "" in others}
    for key in result.text("alerts.csv")[KEY].itertuples(index=False):
        assert key in keys or key[0] in whole_actors
    assert [key[0] for key in keys].count(SCAN[0]) <= 11
    assert BEACON in listed(result).index[:4]


def test_order_files_and_spilling_to_disk_change_nothing(run, make_log, monkeypatch):
    log = make_log("beacon", "scan", "upload")
    first = run(log)
    expected = listed(first)
    ordered = log.sort_values("ts")
    again = run(ordered[900:], ordered[:900], "--model", first.model)
    pd.testing.assert_frame_equal(listed(again), expected)
    monkeypatch.setattr(finding, "EVENTS_AT_ONCE", 400)
    spilled = run(log, "--model", first.model)
    pd.testing.assert_frame_equal(listed(spilled), expected)
    assert all(path.is_file() for path in spilled.out.iterdir())


def test_an_actor_too_large_for_memory_is_counted_in_full(run, make_log, monkeypatch):
    monkeypatch.setattr(finding, "EVENTS_AT_ONCE", 50)
    result = run(make_log("scan", rows=300))
    assert listed(result).loc[[SCAN], "rows"].tolist() == ["200"]
    assert "at a time" in result.said


def test_what_the_baseline_also_did_is_marked_and_sinks(run, make_log):
    today = make_log("beacon", seed=1)
    twin = today[today["dst_ip"] == BEACON[1]].assign(src_ip="10.0.0.9")[:90]
    today = pd.concat([today, twin])
    trained = run(today, "--train", make_log("beacon"))
    incidents = listed(trained)
    assert incidents.index[0] == ("10.0.0.9", *BEACON[1:])
    assert "(as it did in the baseline)" in incidents.T[BEACON]["reason"]
    pd.testing.assert_frame_equal(listed(run(today, "--model", trained.model)), incidents)


def test_a_much_shorter_baseline_does_not_make_everyone_busy(run, make_log):
    today = make_log(rows=6000, seed=1)
    result = run(today, "--train", make_log(rows=6000).nsmallest(200, "ts"))
    assert not listed(result)["reason"].str.contains(" rows in |tried").any()
    assert "its own actors set what is usual" in result.said


def test_a_lone_device_stands_out_without_peers(run, make_log):
    log = make_log("beacon", rows=30).assign(src_ip="10.0.0.7")
    assert listed(run(log)).index[0] == BEACON


def test_replies_count_for_the_client(run, make_log):
    log = make_log("beacon")
    turned = {
        "src_ip": "dst_ip",
        "dst_ip": "src_ip",
        "src_port": "dst_port",
        "dst_port": "src_port",
    }
    replies = log.rename(columns=turned).assign(ts=log["ts"] + 0.05)
    incidents = listed(run(pd.concat([log, replies])))
    assert (incidents.index[0], incidents["rows"].iloc[0]) == (BEACON, "240")
    assert not incidents["reason"].str.contains("tried").any()


def test_a_scan_needs_no_time(run, make_log):
    incidents = listed(run(make_log("scan").drop(columns=["ts", "src_port"])))
    assert (incidents.index[0], incidents["first"].iloc[0]) == (SCAN, "")


def test_time_and_by_name_any_columns(run, make_log):
    log = make_log("beacon")
    log = pd.DataFrame(
        {"k": log["ts"] % 86_400, "a": "u" + log["src_ip"], "b": "s" + log["dst_ip"]}
    )
    assert not (run(log).out / "incidents.csv").exists()
    top = run(log, "--time", "K", "--by", "a,b").text("incidents.csv").iloc[0]
    assert (top["a"], top["b"], top["reason"][:6]) == ("u10.0.0.7", "s203.0.113.9", "recurs")
    assert "no column 'c'" in run.fails(log, "--by", "c")
    assert "holds no dates" in run.fails(log, "--by", "a", "--time", "b")
    assert "needs --by" in run.fails(log, "--time", "k")


def test_random_ids_change_nothing(run, make_log):
    log = make_log("beacon")
    rng = np.random.default_rng(0)
    ids = [str(uuid.UUID(bytes=rng.bytes(16))) for _ in log.index]
    with_ids = run(log.assign(token=ids))
    pd.testing.assert_frame_equal(listed(with_ids), listed(run(log)))


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("src_ip,dst_ip,dst_port,note\n10.0.0.7,203.0.113.9,443,updates\n", {BEACON}),
        ("SRC_IP;dst_port\n10.0.0.66;\n10.0.0.7;22\n", {SCAN}),
        ("dst_ip\n203.0.113.0/24\n", {BEACON, UPLOAD}),
        ("# Ours\n10.0.0.66  # the scanner\n\n203.0.113.9, 443\n203.0.113.5, 22\n", {BEACON, SCAN}),
        ("", set()),
    ],
)
def test_allow_hides_and_counts(run, make_log, tmp_path, text, hidden):
    (path := tmp_path / "allow.csv").write_text(text)
    result = run(make_log("beacon", "scan", "upload"), "--allow", path)
    assert {BEACON, SCAN, UPLOAD} - set(listed(result).index) == hidden
    rows = sum({BEACON: 120, SCAN: 200, UPLOAD: 3}[key] for key in hidden)
    assert f"It matched {rows} row(s)" in result.said


def test_incidents_csv_is_an_allow_list_and_alerts_stay(run, make_log):
    log = make_log("beacon", "scan")
    first = run(log)
    second = run(log, "--allow", first.out / "incidents.csv")
    assert listed(second).empty
    assert f"--allow hid {len(listed(first))} incident(s)" in second.said
    pd.testing.assert_frame_equal(second.text(), first.text())
    assert len(second.text("alerts.csv")) == len(first.text("alerts.csv"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [("src_ip,colour\n1,2\n", "no column 'colour'"), ("10.0.0.0/99\n", "is no network")],
)
def test_a_faulty_allow_list_is_refused(run, make_log, tmp_path, text, cause):
    (path := tmp_path / "allow.csv").write_text(text)
    assert cause in run.fails(make_log(), "--allow", path)


def test_a_party_stays_text(run, make_log):
    name = '=cmd|"a,\nb"'
    log = make_log("scan").replace({"src_ip": {SCAN[0]: name}})
    assert listed(run(log)).index[0] == ("'" + name, *SCAN[1:])


def test_a_quiet_day_has_no_incidents(run, make_log):
    log = make_log()
    model = run(log, "--no-report").model
    calm = run(log, "--model", model).scores.nsmallest(20, "anomaly_score").index
    for rows in (log.loc[calm], log[:0], log.loc[calm].assign(src_ip="", dst_ip="", dst_port="")):
        result = run(rows, "--model", model)
        assert listed(result).empty
        assert "0 incidents" in result.report


def test_a_scanner_does_not_make_ordinary_conversations_look_busy(run, make_log):
    log = make_log("scan", rows=2400)
    log.loc[log["src_ip"] != SCAN[0], ["dst_ip", "dst_port"]] = "198.51.100.1", 443
    assert not listed(run(log))["reason"][1:].str.contains(" rows in ").any()


def test_a_long_log_is_judged_against_all_its_actors(run, make_log):
    log = make_log(rows=140_000)[["ts", "src_ip", "bytes"]]
    log["src_ip"] = np.resize([f"10.0.0.{n}" for n in range(6)], len(log))
    reasons = run(log, "--method", "kmeans", "--no-report").text("incidents.csv")["reason"]
    assert len(reasons) == 6
    assert not reasons.str.contains(" rows in ").any()
