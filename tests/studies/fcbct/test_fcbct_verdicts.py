"""The F-CBCT chapters give every claim a verdict, here on shrunken data and short searches."""

from dataclasses import replace

import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import helpers.data
from helpers.data import load_nsl_kdd, load_uci
from helpers.report import papers, parameters, plots
from helpers.report.chapter import Chapter
from helpers.studies.fcbct import figures, protocol
from helpers.studies.fcbct.rivals import ssad

BRIEF = {"max_iter": 2, "n_nests": 4, "n_folds": 2}
BRIEF["ranges"] = papers.study("fcbct").settings["ranges"] | {"max_iter": [1, 2], "n_nests": [4, 6]}


def as_official(data, rows=120):
    sample = data.sample(rows)
    return replace(sample, source=replace(sample.source, status="official"))


@pytest.fixture
def run(run_chapter, monkeypatch):
    """Run chapters under `standard`, with the work of `quick`."""
    monkeypatch.setattr(papers.study("fcbct"), "settings", papers.study("fcbct").settings | BRIEF)
    monkeypatch.setattr(Chapter, "by_profile", lambda _, given, quick, **__: given or quick)
    own = parameters.for_profile
    monkeypatch.setattr(parameters, "for_profile", lambda value, _: own(value, "quick"))
    # Verdicts need neither these pictures nor a reconstruction's forest, and both are slow.
    monkeypatch.setattr(figures, "sweep_panels", lambda *_: (None, pd.DataFrame({"plotted": [0]})))
    monkeypatch.setattr(plots, "dot_panels", lambda *_, **__: None)
    monkeypatch.setattr(ssad, "SSAD", lambda **_: DecisionTreeClassifier())
    monkeypatch.setattr(protocol, "load_uci", lambda name: as_official(load_uci(name)))
    return lambda name, **options: run_chapter(f"fcbct_{name}", **options)


@pytest.fixture
def official(monkeypatch):
    for module in protocol, helpers.data:
        monkeypatch.setattr(module, "load_nsl_kdd", lambda part: as_official(load_nsl_kdd(part)))


def test_official_data_gives_every_claim_a_verdict(official, run, results, read_account):
    run("membership")
    run(
        "tuning",
        grid=["n_clusters", "fitness"],
        n_searches=1,
        edit=shorter_ranges,
        until="## The best honest",
    )
    run("readings", repeats=2)
    claims = run("comparison", repeats=2, nsl_kdd_repeats=2)
    unsearched = claims["row"].isin(
        ["n_nests", "discovery_rate", "step_size", "max_iter", "fuzzifier"]
    )
    assert claims.loc[unsearched, "verdict"].tolist() == ["not tested"] * 5
    claims = claims[~unsearched]
    assert not claims["verdict"].isin(["not tested", "undefined"]).any()
    assert (claims["low"] <= claims["measured"]).all()
    assert (claims["measured"] <= claims["high"]).all()
    assert claims.query("verdict == 'not comparable'")["exhibit"].tolist() == [
        f"table_{number}" for number in (1, 3, 4)
    ]
    spanned = claims["exhibit"].isin(["abstract", "conclusion"]) | (claims["row"] == "threshold")
    assert (claims.loc[spanned, "readings"] >= 4).all()
    assert read_account("fcbct").startswith("F-CBCT")

    table_4 = pd.read_csv(results / "fcbct" / "table_4.csv").set_index(["Data set", "Method"])
    measured = claims.loc["table_4/iris-f-cbct/accuracy", "measured"]
    beside = table_4[["Accuracy", "Accuracy reported"]].T["Iris", "F-CBCT"]
    assert beside.tolist() == pytest.approx([measured, 97.9])
    assert table_4.filter(like="reported").count().sum() == 21 * 5 + 14 * 2
    readings = pd.read_csv(results / "fcbct" / "readings.csv").query("metric == 'Accuracy'")
    accuracy = readings.set_index("reading")["measured"]
    assert accuracy["all rows, unpruned"] > accuracy["one row"] + 5
    assert accuracy["normal"] == pytest.approx(accuracy["the book's"])


def shorter_ranges(source):
    return source.replace("[50, 100, 200]", "[1, 2]").replace("[10, 25, 50]", "[4, 6]")


def test_a_stand_in_or_an_edited_rival_tests_no_claim(run, results):
    def weaken(source):
        return source.replace("DecisionTreeClassifier()", "DecisionTreeClassifier(max_depth=1)")

    claims = run("comparison", edit=weaken, until="## Is F-CBCT ahead", nsl_kdd_rows=120)
    assert set(claims["verdict"]) == {"not tested"}
    assert claims["measured"].isna().all()
    table_4 = pd.read_csv(results / "fcbct" / "table_4.csv")
    assert table_4["Accuracy reported"].isna().equals(table_4["Data set"] == "NSL-KDD")
