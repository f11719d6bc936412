"""Official files turn the BETH claims into verdicts; the same rows as a stand-in never do."""

from dataclasses import replace
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

from helpers.data import load_beth
from helpers.data.catalogue import CATALOGUE
from helpers.data.stand_ins import write_beth_stand_in
from helpers.detectors import make_detector
from helpers.report.claims import DECIDED
from helpers.report.exhibits import Exhibit
from helpers.report.papers import PAPER_EXHIBITS
from helpers.report.records import read_claims, read_records
from helpers.studies.beth import claims as beth_claims
from helpers.studies.beth import models
from helpers.studies.beth.audit import audit, highest_area

NOTEBOOKS = Path(__file__).parents[3] / "notebooks"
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
def run(tmp_path, monkeypatch):
    """Run chapters in this process, where the test's catalogue holds, and return the claims."""
    monkeypatch.setenv("ANOMALYBOOK_RESULTS", str(tmp_path / "results"))
    # Verdicts need neither a well-trained network nor pictures, and both are slow.
    monkeypatch.setattr(models, "vae_settings", lambda _: {"steps": 5})
    monkeypatch.setattr(Exhibit, "figure", lambda self, _, frame: self.table(frame, 4, ""))

    def run_chapters(*chapters, **parameters):
        for chapter in chapters:
            names = {}
            for cell in nbformat.read(NOTEBOOKS / f"{chapter}.ipynb", as_version=4).cells:
                if cell.cell_type == "code":
                    exec(cell.source, names)
                if "parameters" in cell.metadata.get("tags", ()):
                    names |= {"repeats": 2, "map_points": 10, "resamples": 20} | parameters
        return read_claims(tmp_path / "results").query("paper == 'beth'")

    yield run_chapters
    plt.close("all")


def test_official_files_give_every_claim_a_verdict(official, run, tmp_path):
    claims = run(*WITH_CLAIMS, "beth_limits").set_index(["exhibit", "row", "metric"]).sort_index()
    assert (claims["data"] == "official").all()
    assert claims["measured"].notna().all()
    assert (claims["low"] <= claims["high"]).all()
    assert claims["source"].str.endswith("_data.csv (1,700 rows)").all()
    assert set(claims["verdict"]) - {"inconclusive"} == {*DECIDED, "not comparable"}
    assert set(claims.loc["table_s4", "verdict"]) == {"not comparable"}
    assert claims.loc[("table_1", "train", "evil = 1"), "verdict"] == "reproduced"
    assert claims.loc[("table_1", "test", "evil = 1"), "verdict"] == "worse"

    beth = load_beth()
    scores = make_detector("ward", guard=False).fit(beth.train).anomaly_score(beth.test)
    assert claims.loc[("table_s5", "Ward", "test evil ROC AUC"), "measured"] == pytest.approx(
        roc_auc_score(beth.events["test"]["evil"], scores)
    )
    made = {name for record in read_records(tmp_path / "results") for name in record.exhibits}
    assert made >= set(PAPER_EXHIBITS["beth"])
    assert set(claims["shown_in"]) <= made
    assert "not tested" not in set(pd.read_csv(tmp_path / "results/beth/readings.csv")["verdict"])
    table_s5 = pd.read_csv(tmp_path / "results/beth/table_s5.csv")
    assert table_s5["validation evil ROC AUC"].isna().all()


def test_a_stand_in_with_the_official_counts_gives_none(stand_in, run):
    claims = run("beth_data", "beth_models").dropna(subset="data")
    assert set(claims["data"]) == {"simulated"}
    assert set(claims["verdict"]) == {"not tested"}
    assert claims["measured"].isna().all()


def test_a_changed_setting_gives_none(official, run):
    claims = run("beth_models", n_clusters=3)
    assert claims["measured"].notna().any()
    assert set(claims["verdict"]) == {"not tested"}


def test_mcnemar_claims_count_significant_wins():
    pairs = pd.DataFrame(
        [
            ("Gaussian mixture", "Spectral", 1, 30, 0.001),
            ("Gaussian mixture", "Ward", 20, 2, 0.002),
            ("Spectral", "Ward", 9, 0, 0.004),
            ("Ward", "DBSCAN", 2, 1, 1.0),
            ("Ward", "A reader's own", 50, 0, 0.0),
        ],
        columns=["first", "second", "only first right", "only second right", "p"],
    )
    assert list(beth_claims.mcnemar(pairs).values()) == [3, 1, 20, 2, 1, 0]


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
