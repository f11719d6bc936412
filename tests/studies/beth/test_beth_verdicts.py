"""Official files turn the BETH claims into verdicts; the same rows as a stand-in never do."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

from helpers.data import load_beth
from helpers.data.catalogue import CATALOGUE
from helpers.data.stand_ins import write_beth_stand_in
from helpers.detectors import make_detector
from helpers.report.claims import DEPENDS, OUTCOMES
from helpers.report.papers import study
from helpers.report.records import read_records
from helpers.studies.beth import claims as beth_claims
from helpers.studies.beth import models
from helpers.studies.beth.audit import audit, highest_area

WITH_CLAIMS = ("beth_data", "beth_models", "beth_sensitivity")


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Write a small stand-in, and a catalogue entry that has exactly its counts."""
    folder = write_beth_stand_in(tmp_path / "data", (900, 400, 400), distinct=60)
    monkeypatch.setenv("ANOMALYBOOK_DATA", str(folder.parent))
    for split, events in load_beth().events.items():
        counts = {label: int(events[label].sum()) for label in ("sus", "evil")}
        entry = replace(CATALOGUE["beth"][split], rows=len(events), counts=counts)
        monkeypatch.setitem(CATALOGUE["beth"], split, entry)
    return folder


@pytest.fixture
def official(stand_in):
    for path in stand_in.glob("*.csv"):
        path.write_text(path.read_text().replace("simulated-", "host-"))


@pytest.fixture
def run(run_chapter, monkeypatch):
    # Verdicts need no well-trained network, which is slow.
    monkeypatch.setattr(models, "vae_settings", lambda _: {"steps": 5})

    def run_chapters(*chapters, **parameters):
        small = {"repeats": 2, "map_points": 10, "resamples": 20, "host_groups": 2}
        return [run_chapter(name, **small | parameters) for name in chapters][-1]

    return run_chapters


def test_official_files_give_every_claim_a_verdict(official, run, results, read_account):
    claims = run(*WITH_CLAIMS, "beth_limits")
    assert (claims["data"] == "official").all()
    assert claims["measured"].notna().all()
    assert (claims["low"] <= claims["high"]).all()
    assert claims["source"].str.endswith("_data.csv (1,700 rows)").all()
    assert set(claims["verdict"]) - {"inconclusive"} == {*OUTCOMES, DEPENDS, "not comparable"}
    assert claims.loc["table_1/train/evil-1", "verdict"] == "reproduced"
    assert claims.loc["table_1/test/evil-1", "verdict"] == "worse"
    assert (claims.query("subject == 'method'")["readings"] > 1).all()
    assert claims["depends_on"].ne("").equals(claims["verdict"].eq(DEPENDS))
    assert read_account("beth").startswith("On BETH")

    beth = load_beth()
    scores = make_detector("ward", guard=False).fit(beth.train).anomaly_score(beth.test)
    assert claims.loc["table_s5/ward/test-evil-roc-auc", "measured"] == pytest.approx(
        roc_auc_score(beth.events["test"]["evil"], scores)
    )
    made = {name for record in read_records(results) for name in record.exhibits}
    assert made >= {*study("beth").exhibits, "host_splits", *claims["shown_in"]}
    readings = pd.read_csv(results / "beth/readings.csv")
    assert "not tested" not in set(readings["verdict"])
    for choice in "affinity", "DBSCAN's settings", "VAE's sizes", "starts":
        assert readings["choice"].str.contains(choice).any()
    table_s5 = pd.read_csv(results / "beth/table_s5.csv")
    assert table_s5["validation evil ROC AUC"].isna().all()


def test_a_stand_in_with_the_official_counts_gives_none(stand_in, run):
    claims = run("beth_data", "beth_models", until="## From scores").dropna(subset="data")
    assert set(claims["data"]) == {"simulated"}
    assert set(claims["verdict"]) == {"not tested"}
    assert claims["measured"].isna().all()


def test_a_changed_setting_gives_none(official, run):
    claims = run("beth_models", n_clusters=3, until="## Malicious events")
    assert claims["measured"].notna().any()
    assert set(claims["verdict"]) == {"not tested"}


def test_orderings_rank_only_the_papers_seven():
    models = [*beth_claims.CLUSTERING, *beth_claims.BENCHMARK, "A reader's own"]
    aucs = pd.DataFrame(
        {
            "validation sus PR AUC": [0.9, 0.8, 0.9, 0.9, 0.6, 0.1, 0.1, 0.0],
            "test sus ROC AUC": [0.9, 0.8, 0.9, 0.9, 0.95, 0.7, 0.96, 1.0],
            "test evil ROC AUC": [0.9, 0.99, 0.8, 0.9, 0.9, 0.7, 0.9, 1.0],
            "test evil PR AUC": 0.9,
        },
        index=models,
    )
    values = beth_claims.ranking(aucs)
    leads = ["dbscan-best-for-sus", "mixture-best-for-evil", "forest-weakest-when-rare"]
    assert [values[f"text/{name}"] for name in leads] == pytest.approx([-0.01, 0.09, 0])


@pytest.mark.parametrize("seed", range(10))
def test_no_point_of_a_roc_curve_bounds_its_area_too_low(seed):
    generator = np.random.default_rng(seed)
    labels = generator.random(60) < 0.5
    scores = generator.poisson(1 + seed * labels)
    false_alarms, recalls, _ = roc_curve(labels, scores)
    assert (highest_area(false_alarms, recalls) >= roc_auc_score(labels, scores) - 1e-12).all()


def test_the_audit_bounds_k_means_as_a_hand_calculation_does():
    checks = audit().set_index(["where", "check"]).sort_index()
    row = checks.loc["Table 2 and the text, K-Means"].filter(like="evil", axis="index").iloc[0]
    false_alarms = (173_010 - 0.9707 * 158_432) / 30_535
    assert row["implied"] == pytest.approx(1 - false_alarms * 0.0293)
    assert row["grade"] == "major"
    assert set(checks.loc["Table 2, K-Means", "grade"]) <= {"consistent", "rounding"}
