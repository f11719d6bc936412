"""The F-CBCT chapters give every claim a verdict, here on shrunken data and short searches."""

import json
from dataclasses import replace
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import helpers.data
from helpers.data import load_nsl_kdd, load_uci
from helpers.report import papers, plots
from helpers.report.chapter import Chapter
from helpers.report.exhibits import Exhibit
from helpers.report.records import read_claims
from helpers.studies.fcbct import figures, protocol
from helpers.studies.fcbct.rivals import ssad

NOTEBOOKS = Path(__file__).parents[3] / "notebooks"
BRIEF = {"max_iter": 2, "n_nests": 4, "n_folds": 2}
BRIEF["ranges"] = papers.study_settings("fcbct")["ranges"] | {"max_iter": [1, 2], "n_nests": [4, 6]}


def as_official(data, rows=120):
    sample = data.sample(rows)
    return replace(sample, source=replace(sample.source, status="official"))


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run chapters in this process under `standard`, with the work of `quick`."""
    monkeypatch.setenv("ANOMALYBOOK_RESULTS", str(tmp_path))
    monkeypatch.setitem(papers._FILES["fcbct"], "settings", papers.study_settings("fcbct") | BRIEF)
    monkeypatch.setattr(Chapter, "by_profile", lambda _, given, quick, **__: given or quick)
    monkeypatch.setattr(Exhibit, "figure", lambda self, _, frame: self.table(frame, 3, ""))
    # Verdicts need neither these pictures nor a reconstruction's forest, and both are slow.
    for name in "sweep_panels", "alert_surfaces":
        monkeypatch.setattr(figures, name, lambda *_: (None, pd.DataFrame({"plotted": [0]})))
    monkeypatch.setattr(plots, "dot_panels", lambda *_, **__: None)
    monkeypatch.setattr(ssad, "SSAD", lambda **_: DecisionTreeClassifier())
    monkeypatch.setattr(protocol, "load_uci", lambda name: as_official(load_uci(name)))

    def run_chapter(chapter, edit=lambda source: source, until="## Recap", **parameters):
        names = {}
        for cell in json.loads((NOTEBOOKS / f"fcbct_{chapter}.ipynb").read_bytes())["cells"]:
            source = "".join(cell["source"])
            if until in source:
                break
            if cell["cell_type"] == "code":
                exec(edit(source), names)
            if "parameters" in cell["metadata"].get("tags", ()):
                names |= parameters
        plt.close("all")
        return read_claims(tmp_path).query("paper == 'fcbct'").set_index("id")

    return run_chapter


@pytest.fixture
def official(monkeypatch):
    for module in protocol, helpers.data:
        monkeypatch.setattr(module, "load_nsl_kdd", lambda part: as_official(load_nsl_kdd(part)))


def test_official_data_gives_every_claim_a_verdict(official, run, tmp_path):
    run("membership")
    run(
        "tuning",
        grid=["n_clusters", "fitness"],
        n_searches=1,
        edit=shorter_ranges,
        until="## The best honest",
    )
    run("readings")
    claims = run("comparison", repeats=2, nsl_kdd_repeats=2)
    unsearched = claims["row"].isin(
        ["n_nests", "discovery_rate", "step_size", "max_iter", "fuzzifier"]
    )
    assert claims.loc[unsearched, "verdict"].tolist() == ["not tested"] * 5
    claims = claims[~unsearched]
    assert not claims["verdict"].isin(["not tested", "undefined"]).any()
    assert (claims["low"] <= claims["measured"]).all()
    assert (claims["measured"] <= claims["high"]).all()
    assert claims.loc["table_4/diabetes-f-cbct/accuracy", "verdict"] == "worse"
    assert claims.loc["table_4/diabetes-k-means/accuracy", "subject"] == "rival"
    reconstructed = claims[claims["row"].str.contains("TVCPSO|FCOAC|SADA|SSAD|CNN")]
    assert set(reconstructed["verdict"]) == {"not comparable"}
    repeats = claims[claims["same_as"] != ""]
    assert repeats["verdict"].tolist() == claims.loc[repeats["same_as"], "verdict"].tolist()

    table_4 = pd.read_csv(tmp_path / "fcbct" / "table_4.csv").set_index(["Data set", "Method"])
    measured = claims.loc["table_4/iris-f-cbct/accuracy", "measured"]
    beside = table_4[["Accuracy", "Accuracy reported"]].T["Iris", "F-CBCT"]
    assert beside.tolist() == pytest.approx([measured, 97.9])
    readings = pd.read_csv(tmp_path / "fcbct" / "readings.csv").query("metric == 'Accuracy'")
    accuracy = readings.set_index("reading")["measured"]
    assert accuracy["all rows, unpruned"] > accuracy["unpruned"] + 5
    assert accuracy["normal"] == pytest.approx(accuracy["the book's"])


def shorter_ranges(source):
    return source.replace("[50, 100, 200]", "[1, 2]").replace("[10, 25, 50]", "[4, 6]")


def test_a_stand_in_or_an_edited_rival_tests_no_claim(run, tmp_path):
    def weaken(source):
        return source.replace("DecisionTreeClassifier()", "DecisionTreeClassifier(max_depth=1)")

    claims = run("comparison", edit=weaken, until="## Is F-CBCT ahead", nsl_kdd_rows=120)
    assert set(claims["verdict"]) == {"not tested"}
    assert claims.filter(regex="nsl-kdd|abstract", axis="index")["measured"].isna().all()
    table_4 = pd.read_csv(tmp_path / "fcbct" / "table_4.csv")
    assert table_4["Accuracy reported"].isna().equals(table_4["Data set"] == "NSL-KDD")
