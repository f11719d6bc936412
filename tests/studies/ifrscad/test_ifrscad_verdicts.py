"""Official files turn the IFRSCAD claims into verdicts; samples and stand-ins never do."""

from dataclasses import replace

import pandas as pd
import pytest
from sklearn.metrics import recall_score

from helpers.data import kitsune, load_kdd99
from helpers.data.catalogue import CATALOGUE
from helpers.data.stand_ins import write_kdd_stand_in, write_kitsune_stand_in
from helpers.detectors import IFRSCAD
from helpers.evaluation.splits import distinct_holdout
from helpers.report.papers import study
from helpers.report.records import read_records
from helpers.studies.ifrscad import comparison, timing
from helpers.studies.ifrscad.rivals.deep_rbf import DeepRBF

SMALL = {"repeats": 2, "sweep_rows": 100, "least_rows": 20}


@pytest.fixture
def official(tmp_path, monkeypatch):
    """Write small stand-ins, and let the catalogue take them for the publishers' files."""
    monkeypatch.setenv("ANOMALYBOOK_DATA", str(tmp_path / "data"))
    monkeypatch.setattr("helpers.data.kdd.STAND_IN_MARK", "no such mark")
    monkeypatch.setattr(kitsune, "STAND_IN_MARK", -1.0)
    for part in CATALOGUE["kdd99"]:
        rows = 500 if part == "full" else 400
        write_kdd_stand_in(tmp_path / "data", part, rows)
        entry = replace(CATALOGUE["kdd99"][part], rows=rows, counts={})
        monkeypatch.setitem(CATALOGUE["kdd99"], part, entry)
    write_kitsune_stand_in(tmp_path / "data", "mirai", 120)
    monkeypatch.setitem(
        CATALOGUE, "kitsune", {"mirai": replace(CATALOGUE["kitsune"]["mirai"], rows=120)}
    )


@pytest.fixture
def run(run_chapter, monkeypatch):
    # Verdicts need neither a trained network, nor pictures, nor steady timings, and all are slow.
    monkeypatch.setattr(DeepRBF, "_fit_values", lambda *_: None)
    monkeypatch.setattr(DeepRBF, "_score_values", lambda _, values: values[:, 0])
    monkeypatch.setattr(comparison, "rate_bars", lambda *_: None)
    monkeypatch.setattr(timing, "time_fit", lambda rows, attributes, **_: rows**2 * attributes)
    return lambda *names, **given: [run_chapter(f"ifrscad_{n}", **SMALL | given) for n in names][-1]


def test_official_files_give_every_claim_a_verdict(official, run, results, read_account):
    claims = run("rules", "comparison", "readings", "complexity", profile="paper")
    assert (claims["data"] == "official").all()
    assert claims[["measured", "low", "high"]].notna().all(axis=None)
    assert not claims["verdict"].isin(["not tested", "undefined"]).any()
    assert not claims["row"].str.match("Wang|Cuijuan|Deep-RBF|Bayes|MCAD").any()
    assert claims.loc["table_1/kdd99/attributes", "verdict"] == "reproduced"
    assert claims.loc["table_1/kdd99/rows", "verdict"] == "worse"
    assert claims.loc["conclusion/rows-cost-more", "verdict"] == "reproduced"
    assert read_account("ifrscad").startswith("On KDD'99")

    cell = claims.loc["abstract/kdd99/attack-tpr"]
    assert cell["source"] == "kddcup.data_10_percent.gz (400 rows)"
    by_hand = []
    for seed in range(2):
        split = distinct_holdout(load_kdd99(), seed=seed)
        features, labels = split.test_rows()
        flags = IFRSCAD(guard=False).fit(*split.training_rows()).is_anomaly(features)
        by_hand.append(recall_score(labels, flags))
    assert cell["measured"] == pytest.approx(100 * sum(by_hand) / 2)

    made = [name for record in read_records(results) for name in record.exhibits]
    assert len(made) == len(set(made))
    assert set(made) >= {*study("ifrscad").exhibits, "readings", "audit"}
    assert pd.read_csv(results / "ifrscad/table_2.csv")["normal TPR reported"][0] == 0.9699
    assert pd.read_csv(results / "ifrscad/readings.csv")["low"].notna().all()


def test_samples_of_official_files_give_none(official, run):
    claims = run("rules", kdd_rows=200).loc["table_1/kdd99/attributes"]
    assert claims[["data", "verdict"]].tolist() == ["excerpt", "not tested"]


def test_the_10_percent_file_is_official_but_says_nothing_of_the_full_files_rows(official, run):
    claims = run("rules")
    assert claims.loc["table_1/kdd99/attributes", "data"] == "official"
    assert claims.loc["table_1/kdd99/rows", "verdict"] == "not tested"
