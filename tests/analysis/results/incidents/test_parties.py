import pandas as pd
import pytest

from helpers.analysis.options import Options
from helpers.analysis.run import detect_files

FLOWS = {
    "Zeek": "ts,id.orig_h,id.orig_p,id.resp_h,id.resp_p,orig_bytes",
    "Suricata": "timestamp,src_ip,src_port,dest_ip,dest_port,flow.bytes_toserver",
    "Argus": "StartTime,SrcAddr,Sport,DstAddr,Dport,TotBytes",
    "CIC": "Timestamp,Source IP,Source Port,Destination IP,Destination Port,TotLen Fwd Pkts",
    "nfdump": "ts,sa,sp,da,dp,ibyt",
    "nProbe": "FLOW_START,IPV4_SRC_ADDR,L4_SRC_PORT,IPV4_DST_ADDR,L4_DST_PORT,IN_BYTES",
    "FortiGate": "eventtime,srcip,srcport,dstip,dstport,sentbyte",
    "Elastic": "@timestamp,source.ip,source.port,destination.ip,destination.port,source.bytes",
    "tshark": "frame.time_epoch,ip.src,tcp.srcport,ip.dst,tcp.dstport,frame.len",
    "iptables": "time,SRC,SPT,DST,DPT,LEN",
}


def parties(log, folder):
    log.to_csv(folder / "log.csv", index=False)
    options = Options([folder / "log.csv"], out=folder / "out", method="kmeans", report=False)
    incidents = detect_files(options).incidents
    return None if incidents is None else incidents.parties


@pytest.mark.parametrize("publisher", FLOWS)
def test_flow_logs(make_log, tmp_path, publisher):
    time, source, source_port, target, port, _ = names = FLOWS[publisher].split(",")
    found = parties(make_log(rows=100).set_axis(names, axis=1).iloc[:, ::-1], tmp_path)
    assert (found.time, found.key) == ((time,), (source, target, port))
    assert found.source_port == source_port


def test_addresses_are_known_by_their_look(make_log, tmp_path):
    log = make_log(rows=100)[["ts", "src_ip", "dst_ip"]].set_axis(["ts", "von", "nach"], axis=1)
    assert parties(log, tmp_path).key == ("von", "nach")


@pytest.mark.parametrize(
    ("address", "user"),
    [
        ("sourceIPAddress", "userIdentity.arn"),
        ("c-ip", "cs-username"),
    ],
)
def test_a_user_is_the_other_party_or_else_the_actor(make_log, tmp_path, address, user):
    log = make_log(rows=100)
    log = log[["ts", "bytes"]].assign(**{user: "u" + log["dst_ip"].str[-1], address: log["src_ip"]})
    assert parties(log, tmp_path).key == (address, user)
    assert parties(log.drop(columns=address), tmp_path).key == (user,)


def test_a_date_and_a_time_of_day_add_up(make_log, tmp_path):
    log = make_log(rows=100)
    moments = log.pop("ts").astype("datetime64[s]")
    log = log.assign(date=moments.dt.date, time=moments.dt.time)
    assert parties(log, tmp_path).time == ("date", "time")


def test_in_windows_events_the_process_and_the_account_act(run, make_log):
    log = make_log("scan", rows=600)
    culprit, half = log["src_ip"] == "10.0.0.66", log.index % 2 == 0
    program = ("C:\\Apps\\p" + log["src_ip"].str[-1] + ".exe").mask(culprit, "C:\\T\\Evil.exe")
    events = pd.DataFrame({"@timestamp": log["ts"], "port": 60_737, "EventID": 4624})
    events["EventID"] += culprit
    events["Image"], events["ProcessName"] = program.where(half), program.str.lower().mask(half)
    events["SubjectUserName"] = ("u" + log["dst_ip"].str[-1]).mask(culprit, "eve")
    top = run(events).text("incidents.csv").iloc[0]
    assert (top["process"], top["account"]) == ("evil.exe", "eve")
    assert top["reason"].startswith("200 failed logins")


def test_a_table_of_measurements_has_no_actor(make_log, tmp_path):
    log = make_log(rows=100)[["ts", "bytes"]].assign(source=["web", "app"] * 50)
    assert parties(log, tmp_path) is None
