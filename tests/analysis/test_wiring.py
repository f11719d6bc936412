"""Text, incidents and rules, from the command line to the files."""

import sqlite3

import numpy as np
import pandas as pd
import pytest

from helpers.analysis.archive import load_model
from helpers.detectors import RuleBook


def connections(scanner=None, seed=0):
    rng = np.random.default_rng(seed)
    flows = pd.DataFrame(
        {
            "ts": 1.7e9 + rng.uniform(0, 3600, 600).round(3),
            "src_ip": rng.choice([f"10.0.0.{n}" for n in range(20)], 600),
            "dst_ip": "10.0.1.1",
            "dst_port": rng.choice([80, 443], 600),
            "bytes": rng.integers(500, 900, 600),
        }
    )
    if scanner:
        flows.loc[:99, "src_ip"], flows.loc[:99, "dst_port"] = scanner, np.arange(1, 101)
    return flows


def test_incidents_alone_against_a_baseline_from_a_model_and_allowed(run, tmp_path):
    today = connections("10.0.0.66")
    trained = run(today, "--train", connections(seed=1))
    for result in (run(today), trained, run(today, "--model", trained.model)):
        assert result.text("incidents.csv")["src_ip"][0] == "10.0.0.66"
        assert "10.0.0.66" in result.said.partition("incident")[2]
    (tmp_path / "allow.txt").write_text("10.0.0.66\n")
    quiet = run(today, "--model", trained.model, "--allow", tmp_path / "allow.txt")
    assert "10.0.0.66" not in quiet.text("incidents.csv")["src_ip"].tolist()
    assert quiet.text().equals(trained.text())
    assert not (run(today[["bytes"]], "--out", quiet.out).out / "incidents.csv").exists()


def test_an_hour_without_rows_has_no_alerts(run, tmp_path):
    first = run(connections()[:0], "--train", connections())
    (tmp_path / "nothing.log").touch()
    for result in (first, run(tmp_path / "nothing.log", "--model", first.model)):
        assert "No rows to score" in result.said
        assert result.text().empty
        assert result.text("alerts.csv").empty
    assert load_model(first.model).past is not None


def test_text_is_measured_and_the_measures_are_saved(run):
    rng = np.random.default_rng(0)
    words = ["mail", "shop", "news", "cloud", "static", "login", "video", "maps", "docs", "api"]
    names = [".".join(rng.choice(words, 3)) + ".example" for _ in range(400)]
    names[7] = "".join(rng.choice([*"abcdefghijklmnopqrstuvwxyz0123456789"], 90)) + ".example"
    queries = pd.DataFrame({"query": names, "ttl": rng.integers(50, 60, 400)})
    result = run(queries)
    assert result.text("alerts.csv")["source_row"][0] == "8"
    assert result.text()["reason"][7].startswith("query ")
    assert run(queries, "--model", result.model).text().equals(result.text())


def test_newly_empty_numbers_are_flagged_and_counted(run, make_flows):
    today = make_flows(50, seed=1)
    today.loc[:9, "bytes"] = np.nan
    result = run(today, "--train", make_flows())
    assert result.text()["reason"][:10].str.startswith("bytes is empty (never empty").all()
    assert "10 row(s), 20%, have no number in 'bytes'" in result.said


def test_one_labelled_attack_measures_the_default_without_labels(run, make_flows):
    result = run(make_flows(attacks=1), "--label", "label")
    assert "ensemble (since one anomalous row is too few" in result.said
    assert "Recall 1.0000" in result.said


def test_known_attacks_and_novelty_are_told_apart_in_the_alerts_and_the_sql(run, make_flows):
    today = make_flows(60, attacks=5, seed=1)
    today.loc[:2, "seconds"] = 5000
    known = make_flows(400, attacks=40)
    result = run(today, "--train", known, "--label", "label", "--sql-dialect", "sqlite")
    kinds = result.text("alerts.csv").set_index("source_row")["alert_kind"]
    assert set(kinds[["1", "2", "3"]]) == {"novel"}
    assert set(kinds[["56", "60"]]) == {"known attack"}
    assert "5 match a rule for a known attack" in result.said
    database = sqlite3.connect(":memory:")
    today.to_sql("flows", database)
    for name, flags in (("rules.sql", result.flags), ("attack_rules.sql", today.index >= 55)):
        found = database.execute(f"SELECT {(result.out / name).read_text('utf-8')} FROM flows")
        assert [bool(flag) for (flag,) in found] == flags.tolist()
    database.close()


@pytest.mark.parametrize("asked", [[], ["--categorical", "src_ip"]])
def test_identities_enter_the_rules_only_when_asked_for(run, make_flows, asked):
    known = make_flows(attacks=30).assign(src_ip=np.resize(["10.0.0.1", "10.0.0.2"], 200))
    today = make_flows(100, attacks=10, seed=1).assign(src_ip="10.9.9.9")
    result = run(today, "--train", known, "--label", "label", *asked)
    assert ("src_ip" in load_model(result.model).detector.feature_names_in_) == bool(asked)
    assert asked or result.flags[:90].mean() < 0.1


def test_the_rule_book_is_given_each_rows_period(run, make_flows, monkeypatch):
    given, fit = [], RuleBook.fit

    def watched(self, X, y, groups=None):
        given.append(X.assign(group=groups))
        return fit(self, X, y, groups)

    monkeypatch.setattr(RuleBook, "fit", watched)
    known, today = make_flows(attacks=20), make_flows(20, seed=1)
    run(today, "--train", known.assign(ts=1.7e9 + known["bytes"] % 10), "--label", "label")
    assert (given[0]["group"] - given[0]["bytes"] % 10 == 1.7e9).all()
    early = known["seconds"] < 5
    run(today, "--train", known[early], known[~early], "--label", "label")
    assert given[-1]["group"].equals((given[-1]["seconds"] >= 5).astype(float))


def test_a_model_holds_nothing_of_a_column_that_was_set_aside(run, make_flows):
    flows = make_flows().assign(customer=np.resize(["Ada Secret", "Bob Secret"], 200))
    first, second = (
        run(rows, "--ignore", "customer") for rows in (flows, flows.assign(customer="other"))
    )
    one, other = (vars(load_model(result.model)) | {"history": ""} for result in (first, second))
    assert repr(one) == repr(other)
    assert "Secret" not in repr(one)
