"""A run over logs of several kinds, as in a folder of Zeek's."""

import json

import numpy as np
import pandas as pd
import pytest

from helpers.analysis.archive import load_model
from helpers.data.tables import read_table


@pytest.fixture
def folder(make_log, tmp_path):
    """Flows with a scan, in two files, and requests of which the scanner's fail."""
    flows, rng = make_log("scan"), np.random.default_rng(0)
    requests = flows[["ts", "src_ip"]].assign(
        uri=rng.choice(["/", "/cart", "/help"], len(flows)),
        method=rng.choice(["GET", "POST"], len(flows)),
        status_code=np.where(flows["src_ip"] == "10.0.0.66", 404, 200),
    )
    (folder := tmp_path / "logs").mkdir()
    flows[:900].to_csv(folder / "conn.1.csv", index=False)
    flows[900:].assign(vlan=7).to_csv(folder / "conn.2.csv", index=False)
    requests[:1000].to_csv(folder / "http.csv", index=False)
    return folder


def test_each_kind_is_scored_as_if_alone_and_all_feed_one_list(run, folder):
    together = run(folder)
    alone = [run(*sorted(folder.glob(pattern))).scores for pattern in ("conn*", "http*")]
    expected = pd.concat(alone, ignore_index=True)[["anomaly_score", "is_anomaly", "reason"]]
    pd.testing.assert_frame_equal(together.scores[list(expected)], expected)
    incidents = together.text("incidents.csv")
    assert incidents["src_ip"].tolist().count("10.0.0.66") == 1
    assert "tried 200 ports" in incidents["reason"][0]
    assert "failed requests" in incidents["reason"][0]


def test_the_saved_model_has_a_part_for_each_kind(run, folder):
    first = run(folder)
    pd.testing.assert_frame_equal(run(folder, "--model", first.model).scores, first.scores)
    requests, expected = folder / "http.csv", first.scores[-1000:]
    model = load_model(first.model)
    np.testing.assert_allclose(model.anomaly_score(read_table(requests)), expected["anomaly_score"])
    alerts = run("-", "--model", first.model, stdin=requests.read_text()).said.splitlines()
    rows = [json.loads(line)["source_row"] for line in alerts if line.startswith("{")]
    assert rows == (np.flatnonzero(expected["is_anomaly"]) + 1).tolist()


def test_a_kind_that_cannot_be_scored_is_named_and_the_others_go_on(run, folder):
    model = run(folder).model
    (folder / "stats.csv").write_text("peer,mem\nzeek,5\n")
    for arguments in ([], ["--model", model]):
        result = run(folder, *arguments)
        assert len(result.scores) == 2700
        assert "Not scored: " in result.said
        assert "stats.csv" in result.said
