import gzip

import pytest

from helpers.data import DataError, load_domain_names, load_logs
from helpers.data.logs import credit

HEADER = "ts|id.orig_h|id.resp_h|id.resp_p|conn_state|orig_bytes|resp_bytes|label|detailed-label\n"


@pytest.fixture
def logs(tmp_path, monkeypatch):
    monkeypatch.setenv("ANOMALYBOOK_DATA", str(tmp_path))
    return tmp_path / "logs"


def put(path, text):
    path.parent.mkdir(parents=True)
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())


def test_absent_logs_are_stand_ins_or_left_out(logs, monkeypatch):
    sets = [*load_logs().values(), load_domain_names()]
    assert [each.status for each in sets] == ["simulated"] * 3
    assert {credit(each.source.name) for each in sets} == {"simulated"}
    monkeypatch.setenv("ANOMALYBOOK_REQUIRE_REAL", "1")
    assert (load_logs(), load_domain_names()) == ({}, None)


def test_a_capture_is_known_by_its_folder_and_loses_its_labels(logs):
    rows = "1.5|a|10.0.0.2|53|SF|-|9|Benign|-\n2.5|a|10.0.0.3|23|S0|7|0|Malicious   C&C|-\n"
    put(logs / "iot23/8-1/conn.log.labeled.csv", HEADER + rows)
    ((title, log),) = load_logs().items()
    assert (title, log.status, log.labels.tolist()) == ("IoT-23 8-1", "excerpt", [0, 1])
    assert log.features.filter(like="label").columns.empty
    assert log.features["orig_bytes"].sum() == 7


def test_a_file_of_another_kind_is_named(logs):
    put(logs / "iot23/8-1/conn.log.labeled", "a,b\n1,2\n")
    with pytest.raises(DataError, match=r"conn\.log\.labeled.*no column ts"):
        load_logs()


@pytest.mark.parametrize("header", ["", "label,family,query\n"])
def test_domain_names_with_or_without_a_header(logs, header):
    put(logs / "dns/dga_domains_sample.csv.gz", header + "dga,zeus,xq.test\nlegit,alexa,null\n")
    names = load_domain_names()
    assert names.features["query"].tolist() == ["xq.test", "null"]
    assert (names.classes.tolist(), names.labels.tolist()) == (["zeus", "benign"], [1, 0])


def test_the_real_files_have_the_catalogue_s_counts(real_data):
    if not (real_data / "logs").is_dir():
        pytest.skip("The data folder has no logs")
    assert {log.status for log in [*load_logs().values(), load_domain_names()]} == {"official"}
