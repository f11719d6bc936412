"""Official files turn the BETH claims into verdicts; the same rows as a stand-in never do."""

from dataclasses import replace
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from helpers.data import load_beth
from helpers.data.catalogue import CATALOGUE
from helpers.data.stand_ins import write_beth_stand_in
from helpers.detectors import make_detector
from helpers.detectors.classic.vae import Autoencoder
from helpers.report.exhibits import PAPER_EXHIBITS, Exhibit
from helpers.report.records import read_claims, read_records
from helpers.studies.beth import claims as beth_claims
from helpers.studies.beth import tables as beth_tables
from helpers.studies.beth.protocol import score_models

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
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
    train = Autoencoder.train
    monkeypatch.setattr(Autoencoder, "train", lambda *a, **k: train(*a, **k | {"steps": 5}))
    monkeypatch.setattr(Exhibit, "figure", lambda *_: "")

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
    assert set(claims["verdict"]) == {"reproduced", "better", "worse", "not comparable"}
    assert set(claims.loc["table_s4", "verdict"]) == {"not comparable"}
    assert claims.loc[("table_1", "train", "evil = 1"), "verdict"] == "reproduced"
    assert claims.loc[("table_1", "test", "evil = 1"), "verdict"] == "worse"

    beth = load_beth()
    scores = make_detector("ward").fit(beth.train).anomaly_score(beth.test)
    assert claims.loc[("table_s5", "Ward", "test evil ROC AUC"), "measured"] == pytest.approx(
        roc_auc_score(beth.events["test"]["evil"], scores)
    )
    made = {e["exhibit"] for record in read_records(tmp_path / "results") for e in record.exhibits}
    assert made >= set(PAPER_EXHIBITS["beth"])
    table_s5 = pd.read_csv(tmp_path / "results/beth/table_s5.csv")
    assert table_s5["validation evil ROC AUC"].isna().all()


def test_a_stand_in_with_the_official_counts_gives_none(stand_in, run):
    claims = run(*WITH_CLAIMS)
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
    assert beth_claims.mcnemar_claims(pairs)["measured"].tolist() == [3, 1, 20, 2, 1, 1]


def test_an_extra_detector_never_replaces_one_of_the_papers():
    models = beth_tables.named({"kmeans": "the paper's"}, ["kmeans", make_detector("ward")])
    assert list(models) == ["K-Means", "kmeans (extra)", "WardDetector"]
    assert models["K-Means"] == "the paper's"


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
    ranks = beth_claims.ranking_claims(aucs).query("metric.str.startswith('rank')")
    expected = {"DBSCAN": 2, "Gaussian mixture": 1, "Isolation Forest": 1, "Spectral": 1}
    assert dict(zip(ranks["row"], ranks["measured"], strict=True)) == expected


def test_table_s2_prints_the_settings_that_a_fit_derived(stand_in):
    beth = load_beth()
    models = {"derived": make_detector("dbscan"), "given": make_detector("dbscan", eps=0.5)}
    settings = beth_tables.settings_table(models, score_models(beth, models).fits)["settings"]
    eps = make_detector("dbscan").fit(beth.train).eps_
    assert f"eps={eps:.3g} (derived)" in settings["derived"]
    assert "eps=0.5," in settings["given"]
