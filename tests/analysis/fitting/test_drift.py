"""Tomorrow is not an attack."""

import numpy as np
import pandas as pd
import pytest

from helpers.analysis.archive import load_model
from helpers.data.tables import read_table

CHANGES = {
    "counter": lambda log, day: 2e6 * day + log["bytes"].cumsum(),
    "disk": lambda log, day: (500 + 15 * day + log.index / 400).round(2),
    "day number": lambda log, day: 60 + day,
    "sensor": lambda log, day: f"probe-{'ab'[day]}",
}


@pytest.fixture
def days(make_log):
    days = [make_log(rows=600, seed=n).sort_values("ts", ignore_index=True) for n in range(2)]
    days[1]["ts"] += 86_400
    days[1].loc[123, "bytes"] = 10**8
    return days


@pytest.mark.parametrize("change", CHANGES)
def test_a_column_that_has_moved_on_is_one_finding(run, days, change):
    before, today = (log.assign(moved=CHANGES[change](log, n)) for n, log in enumerate(days))
    result = run(today, "--train", before)
    assert result.scores["anomaly_score"].idxmax() == 123
    assert 0 < result.flags.mean() <= 0.05
    assert result.said.count("'moved' has changed in 100% of the rows") == 1
    assert result.said.index("'moved' has changed") < result.said.index(", by src_ip")


def test_with_a_saved_model_the_scores_stay_and_the_headline_names_the_column(run, days):
    before, today = (log.assign(sensor=name) for log, name in zip(days, "ab", strict=True))
    model = run(before, "--train", before).model
    result = run(today, "--model", model)
    pd.testing.assert_frame_equal(run(today[:9], "--model", model).scores, result.scores[:9])
    assert "'sensor' has changed in 100% of the rows" in result.said


def requests(log, ending):
    pages = np.random.default_rng(len(log)).choice(["orders", "items", "users/profile"], len(log))
    return log.assign(
        path=[f"/api/{page}/{n}?{ending}" for page, n in zip(pages, log["src_port"], strict=True)]
    )


@pytest.mark.parametrize("words", [("day=2024-03-01", "day=2024-03-02"), ("via=fra", "via=ams-2")])
def test_a_new_word_in_every_text_is_one_finding(run, days, words):
    before, today = map(requests, days, words)
    result = run(today, "--train", before, "--no-report")
    assert result.scores["anomaly_score"].idxmax() == 123
    assert result.flags.mean() <= 0.05
    assert f"'path' has a new word in next to every row, such as '{words[1][4:]}'" in result.said
    model = run(before, "--train", before, "--no-report").model
    assert "'path' is stranger than in training" in run(today, "--model", model).said
    assert "'path' is stranger" not in run(requests(days[1], words[0]), "--model", model).said


def test_text_that_is_strange_beyond_its_new_word_is_no_drift(run, days):
    before, today = (requests(log, "via=fra") for log in days)
    today["path"] = [f"/tunnel/{n * 0x9E3779B97F4A7C15**2:x}" for n in today.index + 1]
    assert run(today, "--train", before, "--no-report").flags.all()
    today["path"] = ["whoami", "mimikatz", "nltest"] * 200
    assert "new word" not in run(today, "--train", before, "--no-report").said


def test_a_flood_is_no_drift(run, days):
    before, today = days
    flood = today.sample(5400, replace=True, random_state=0)
    flood = flood.assign(src_ip="10.6.6.6", dst_port=23, bytes=3)
    flags = run(pd.concat([today, flood]), "--train", before).flags
    assert flags[600:].all()
    assert flags[:600].mean() < 0.05


@pytest.mark.parametrize(("rows", "hours"), [(12_000, (10, 11)), (300, (24, 36))])
def test_nor_is_a_flood_that_differs_in_one_column(run, days, rows, hours):
    before, today = days
    flood = today.sample(rows, replace=True, random_state=0).assign(dst_port=445)
    flood["ts"] = today["ts"].min() + 3600 * np.linspace(*hours, rows)
    if hours[0] == 24:  # At night, when nothing else goes on.
        flood["src_ip"] = "10.0.0.5"
    assert run(pd.concat([today, flood]), "--train", before).flags[600:].all()


@pytest.mark.parametrize("changed", [np.arange(600) % 2 == 0, np.arange(600) > 200])
def test_a_value_that_replaces_another_in_part_of_the_rows_is_one_finding(run, days, changed):
    before, today = (log.assign(agent=np.where(changed, "v1", "v0")) for log in days)
    if not changed[0]:
        before["agent"] = today["agent"] = "v1"
    today.loc[changed, "agent"] = "v2"
    result = run(today, "--train", before)
    assert result.flags.mean() <= 0.05
    assert "'agent' has changed" in result.said


def test_a_newcomer_is_one_incident_and_its_ordinary_rows_are_no_alerts(run, days):
    before, today = days
    today.loc[200:399, "src_ip"] = "10.0.1.1"
    result = run(today, "--train", before)
    assert result.flags[200:400].mean() < 0.05
    incidents = result.text("incidents.csv")
    (reason,) = incidents.loc[incidents["src_ip"] == "10.0.1.1", "reason"]
    assert "not in the baseline; 200 rows" in reason


def test_the_usual_novelty_is_priced_in(run, make_log):
    log = make_log(rows=3000).sort_values("ts", ignore_index=True)
    log["build"] = [f"v{n // 150}" if n % 3 == 0 else "stable" for n in log.index]
    assert run(log[2400:], "--train", log[:2400]).flags.mean() < 0.05


@pytest.mark.parametrize("options", [["--alert-rate", 0.05], ["--method", "iforest"]])
def test_a_loaded_model_takes_read_tables_frame(run, days, tmp_path, options):
    log = days[1].assign(memory=[f"{n % 90 + 1}Mi" for n in range(600)], path="/a b")
    log.loc[5, "path"] = "=1+1"
    log.to_csv(path := tmp_path / "log.csv", sep=";", decimal=",", index=False)
    result = run(path, *options)
    model, frame = load_model(result.model), read_table(path)
    np.testing.assert_allclose(model.anomaly_score(frame), result.scores["anomaly_score"])
    assert model.is_anomaly(frame).tolist() == result.flags.tolist()
    assert model.explain(frame) == result.scores["reason"].tolist()
