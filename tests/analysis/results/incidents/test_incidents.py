"""The list of incidents, on simulated days with culprits planted in them."""

import uuid

import numpy as np
import pandas as pd
import pytest

from helpers.analysis.example import simulated_flows
from helpers.analysis.results.incidents import measures

KEY = ["src_ip", "dst_ip", "dst_port"]
BEACON, SCAN = ("10.0.0.7", "203.0.113.9", "443"), ("10.0.0.66", "10.0.0.1", "")
UPLOAD = "10.0.0.8", "203.0.113.5", "80"


def listed(result):
    return result.text("incidents.csv").set_index(KEY)


def dates(seconds):
    return [str(pd.Timestamp(int(each), unit="s")) for each in seconds]


def test_three_kinds_of_culprit_come_first_with_their_figures(run, make_log):
    log = make_log("beacon", "scan", "upload")
    result = run(log)
    incidents = listed(result)
    assert list(incidents)[:5] == ["first", "last", "rows", "anomaly_score", "reason"]
    assert set(incidents.index[:3]) == {BEACON, SCAN, UPLOAD}
    assert incidents["anomaly_score"].astype(float).is_monotonic_decreasing
    beacon, scan, upload = (incidents.T[key] for key in (BEACON, SCAN, UPLOAD))
    times = log.loc[log["dst_ip"] == BEACON[1], "ts"]
    assert beacon[:3].tolist() == [*dates([times.min(), times.max()]), "120"]
    assert "recurs about every 1" in beacon["reason"]
    assert "tried 200 ports" in scan["reason"]
    assert "bytes add up to 3 GB" in upload["reason"]
    examples = log.iloc[incidents["source_row"].astype(int) - 1]
    assert examples["src_ip"].tolist() == incidents.index.get_level_values(0).tolist()
    assert result.said.index("10.0.0.66") < result.said.index("rows flagged (")


@pytest.mark.parametrize("seed", range(4))
def test_a_day_with_nothing_planted_has_next_to_no_incidents(run, make_log, seed):
    log = make_log(rows=4000, seed=seed)
    rng = np.random.default_rng(seed)
    log["src_ip"] = [f"10.0.0.{n}" for n in rng.zipf(1.6, len(log)) % 200]
    log["status"] = rng.choice(["ok", "failed"], len(log), p=[0.97, 0.03])
    assert len(listed(run(log, "--no-report"))) <= 3


@pytest.mark.parametrize(
    ("attacks", "seed", "hosts"), [(0.02, 10, {"pc-04", "pc-09"}), (0, 12, set())]
)
def test_culprits_hide_not_each_other_and_a_baselines_oddities_are_none(run, attacks, seed, hosts):
    today, baseline = simulated_flows(2500, attacks, seed), simulated_flows(3000, 0, 1)
    result = run(today.drop(columns="label"), "--train", baseline.drop(columns="label"))
    assert set(result.text("incidents.csv")["host"]) == hosts


def test_a_rare_name_alone_makes_no_incident(run, make_log):
    log = make_log()
    log["src_ip"] = np.where(log.index < 25, "10.0.0.1", np.resize(["10.0.0.2", "10.0.0.3"], 1500))
    result = run(log, "--alert-rate", 0.02)
    assert result.flags[:25].mean() > 0.5
    assert "10.0.0.1" not in set(result.text("incidents.csv")["src_ip"])


def test_a_rare_name_does_not_excuse_its_huge_transfers(run):
    rng, times = np.random.default_rng(0), pd.date_range("2024-03-01", periods=2000, freq="40s")
    log = pd.DataFrame({"time": times, "size": rng.lognormal(6, 1, 2000).round()})
    log["src_ip"] = [f"10.0.0.{n}" for n in rng.integers(1, 30, 2000)]
    log["dst_ip"] = [f"192.0.2.{n}" for n in rng.integers(1, 30, 2000)]
    odd = rng.choice(2000, 15, replace=False)
    log.loc[odd, "size"], log.loc[odd, "src_ip"] = rng.integers(500_000, 900_000, 15), "10.0.0.66"
    first = run(log, "--no-report").text("incidents.csv").iloc[0]
    assert (first["src_ip"], first["kind"]) == ("10.0.0.66", "odd rows")


def test_the_output_can_say_that_nothing_stands_out(run, make_log):
    log = make_log()
    model = run(log, "--no-report").model
    calm = run(log, "--model", model).scores.nsmallest(20, "anomaly_score").index
    for rows in (log.loc[calm], log[:0], log.loc[calm].assign(src_ip="", dst_ip="", dst_port="")):
        result = run(rows, "--model", model)
        assert listed(result).empty
        assert "Nothing stands out" in result.said
        assert "0 incidents" in result.report


def test_first_and_last_bound_the_episode_of_a_password_guesser(run, make_log):
    log = make_log().assign(result="login ok")[["ts", "src_ip", "result"]]
    times = log["ts"].min() + 40_000 + np.random.default_rng(0).uniform(0, 7_200, 147)
    guesses = pd.DataFrame({"ts": times, "src_ip": "10.0.0.5", "result": "login failed"})
    top = run(pd.concat([log, guesses])).text("incidents.csv").iloc[0]
    assert top["src_ip"] == "10.0.0.5"
    assert [top["first"], top["last"]] == dates([times.min(), times.max()])
    assert top["reason"].startswith(
        f"147 failed logins in {np.ptp(times) / 60:.0f} min; usually none"
    )


@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [("ResultType", 0, 50126), ("lopputulos", "kyllä", "ei"), ("failure_reason", "N/A", "x")],
)
def test_a_slow_guesser_is_found_in_any_words_and_fills_one_line(run, make_log, column, good, bad):
    log, rng = make_log()[["ts", "src_ip"]], np.random.default_rng(0)
    log["user"] = "jfallon" + log["src_ip"].str[7:]
    log.loc[:39, "src_ip"] = "203.0.113.66"
    log[column] = np.where((log.index < 40) | (rng.random(len(log)) < 0.03), bad, good)
    incidents = run(log).text("incidents.csv")
    assert incidents["src_ip"][incidents["kind"] == "failures"].tolist() == ["203.0.113.66"]


def test_a_stray_field_does_not_displace_the_actor(run, make_log, tmp_path):
    log = make_log("scan")
    words = np.where(log["src_ip"] == SCAN[0], "Failed", "Accepted")
    times = pd.to_datetime(log["ts"], unit="s").dt.strftime("%b %d %T")
    lines = times + " h sshd[1]: " + words + " password for ann from " + log["src_ip"] + " port 4"
    lines[5] = f"{times[5]} h kernel: [UFW BLOCK] SRC=192.0.2.1 DST=10.0.0.1 DPT=23"
    (path := tmp_path / "auth.log").write_text("\n".join(lines) + "\n")
    assert run(path).text("incidents.csv")["address"][0] == SCAN[0]


def test_a_burst_is_told_apart_from_the_actors_ordinary_day(run, make_log):
    log = make_log()
    burst = log[:400].assign(src_ip="10.0.0.5", ts=log["ts"].min() + 500 + np.linspace(0, 34, 400))
    top = run(pd.concat([log, burst])).text("incidents.csv").iloc[0]
    assert (top["src_ip"], top["rows"]) == ("10.0.0.5", "400")
    assert "400 rows in 34 s; usually none" in top["reason"]


def test_a_connection_held_open_stands_out(run, make_log):
    log = make_log().assign(duration=lambda log: log["bytes"] / 1000)
    log.loc[:2, [*KEY, "duration"]] = *BEACON[:2], 443, 25_000
    assert "connected for 20.8 h" in listed(run(log)).T[BEACON]["reason"]


def test_a_value_new_to_the_log_stands_out(run, make_log):
    log = make_log()[["ts", "src_ip"]].sort_values("ts", ignore_index=True)
    log["eventName"] = np.random.default_rng(0).choice([f"Get{n}" for n in range(40)], len(log))
    log.loc[1200:1207, "src_ip"] = "10.0.0.5"
    log.loc[1200:1207, "eventName"] = [f"Delete{n}" for n in range(8)]
    top = run(log).text("incidents.csv").iloc[0]
    assert top["src_ip"] == "10.0.0.5"
    assert "8 values new to the log" in top["reason"]


def test_order_files_and_little_memory_change_nothing(run, make_log, monkeypatch):
    log = make_log("beacon", "scan", "upload")
    model = run(log).model
    expected = listed(run(log, "--model", model)).iloc[:, :-2]
    ordered = log.sort_values("ts")
    monkeypatch.setattr(measures, "_EVENTS_AT_ONCE", 50)
    again = run(ordered[900:], ordered[:900], "--model", model)
    pd.testing.assert_frame_equal(listed(again).iloc[:, :-2], expected)
    assert all(path.is_file() for path in again.out.iterdir())


def test_a_baseline_says_new_or_ongoing_and_demotes_nothing(run, make_log):
    today = make_log("beacon", seed=1)
    twin = today[today["dst_ip"] == BEACON[1]].nsmallest(60, "ts").assign(src_ip="10.0.0.9")
    today, yesterday = pd.concat([today, twin]), make_log("beacon")
    trained = run(today, "--train", yesterday)
    incidents = listed(trained)
    assert list(incidents["status"][:2].items()) == [
        (BEACON, "ongoing"),
        (("10.0.0.9", *BEACON[1:]), "new"),
    ]
    assert incidents.T[BEACON]["id"] == listed(run(yesterday)).T[BEACON]["id"]
    pd.testing.assert_frame_equal(
        listed(run(today, "--model", trained.model)).iloc[:, :-2], incidents.iloc[:, :-2]
    )


def test_a_much_shorter_baseline_does_not_make_everyone_busy(run, make_log):
    today = make_log(rows=6000, seed=1)
    result = run(today, "--train", make_log(rows=6000).nsmallest(200, "ts"))
    assert not listed(result)["kind"].isin(["volume", "fan-out", "burst"]).any()


def test_a_lone_device_stands_out_without_peers(run, make_log):
    log = make_log("beacon", rows=30).assign(src_ip="10.0.0.7")
    assert listed(run(log)).index[0] == BEACON


def test_a_lone_devices_incidents_say_with_whom(run, make_log):
    log = make_log().assign(src_ip="10.0.0.7")
    flood = log[:500].assign(dst_ip="203.0.113.9", ts=log["ts"].min() + np.linspace(9, 39, 500))
    log.loc[:299, ["dst_ip", "result"]] = "203.0.113.5", "denied"
    incidents = listed(run(pd.concat([log, flood]))).droplevel(["src_ip", "dst_port"])
    assert "500 rows in 30 s" in incidents["reason"]["203.0.113.9"]
    assert incidents["kind"]["203.0.113.5"] == "failures"


def test_replies_count_for_the_client(run, make_log):
    log = make_log("beacon")
    sides = {"src_ip": "dst_ip", "src_port": "dst_port"}
    replies = log.rename(columns=sides | {new: old for old, new in sides.items()})
    incidents = listed(run(pd.concat([log, replies.assign(ts=log["ts"] + 0.05)])))
    assert (incidents.index[0], incidents["rows"].iloc[0]) == (BEACON, "240")
    assert not incidents["reason"].str.contains("tried").any()


@pytest.mark.parametrize("source", ["src_ip", "id.orig_h"])
def test_a_scan_from_a_services_port_is_no_reply(run, make_log, source):
    log = make_log("scan")
    scan = log["src_ip"] == SCAN[0]
    log.loc[scan, "src_port"], log.loc[scan, "dst_port"] = 53, log["dst_port"] * 30
    incidents = run(log.rename(columns={"src_ip": source})).text("incidents.csv")
    assert incidents[source][0] == SCAN[0]
    assert "tried 200 ports" in incidents["reason"][0]
    assert SCAN[1] not in set(incidents[source])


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
    assert (top["a"], top["b"], top["kind"]) == ("u10.0.0.7", "s203.0.113.9", "regular timing")
    assert "no column 'c'" in run.fails(log, "--by", "c")
    assert "holds no dates" in run.fails(log, "--by", "a", "--time", "b")


def test_an_actor_may_be_the_first_filled_of_several_columns(run, make_log):
    log = make_log("beacon")[["ts", "src_ip", "dst_ip"]]
    half = log.index % 2 == 0
    log = log.assign(a=log["src_ip"].where(half), b=log["src_ip"].mask(half, "nobody"))
    top = run(log.drop(columns="src_ip"), "--by", "a|b,dst_ip").text("incidents.csv").iloc[0]
    assert (top["a|b"], top["rows"]) == (BEACON[0], "120")


def test_random_ids_change_nothing(run, make_log):
    log = make_log("beacon")
    rng = np.random.default_rng(0)
    ids = [str(uuid.UUID(bytes=rng.bytes(16))) for _ in log.index]
    with_ids = run(log.assign(token=ids))
    pd.testing.assert_frame_equal(listed(with_ids).iloc[:, :-2], listed(run(log)).iloc[:, :-2])


def test_a_party_stays_text(run, make_log):
    name = '=cmd|"a,\nb"'
    log = make_log("scan").replace({"src_ip": {SCAN[0]: name}})
    assert listed(run(log)).index[0] == ("'" + name, *SCAN[1:])


def test_a_scanner_does_not_make_ordinary_conversations_look_busy(run, make_log):
    log = make_log("scan", rows=2400)
    log.loc[log["src_ip"] != SCAN[0], ["dst_ip", "dst_port"]] = "198.51.100.1", 443
    assert not listed(run(log))["kind"][1:].isin(["volume", "burst"]).any()
