import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_curve

from helpers.data import Dataset, Source, load_kdd99
from helpers.detectors.ifrscad.classifier import IFRSCAD
from helpers.detectors.rulebook.classifier import RuleBook
from helpers.studies.ifrscad import rulebook_study as study
from helpers.studies.ifrscad.protocol import distinct_split, file_split


def connections(size, seed, kinds=("flood", "scan")):
    generator = np.random.default_rng(seed)
    classes = pd.Series(generator.choice(["normal"] * 4 + list(kinds), size), dtype="category")
    features = pd.DataFrame(
        {
            kind: generator.normal(0, 1, size) + 5 * (classes == kind)
            for kind in ("flood", "scan", "new")
        }
    ).assign(service=pd.Categorical(generator.choice(["web", "mail"], size)))
    labels = (classes != "normal").astype(int)
    return Dataset(features, labels, classes, Source("test", "simulated", str(seed)))


def test_the_ablation_shows_what_finds_an_unseen_attack(tmp_path, monkeypatch):
    monkeypatch.setenv("ANOMALYBOOK_CACHE", str(tmp_path))
    monkeypatch.setenv("ANOMALYBOOK_JOBS", "1")
    table = study.rulebook_ablation(connections(600, 0), connections(400, 1, ["new"]))
    table = table.set_index("variant")
    assert len(table) == 8
    assert table.loc[study.RULE_BOOK, "detection"] > 0.8
    assert table.loc[study.BOOSTED, "detection"] < 0.2
    assert (table["detection at 10%"] >= table["detection at 5%"]).all()
    same_rules = table.loc[[study.RULE_BOOK, "Rule book without the graded score"], "accuracy"]
    assert same_rules.nunique() == 1


def test_an_outcome_repeats_the_models_own_rates():
    train, test = connections(500, 0), connections(300, 1)
    outcome = study.assess(RuleBook(0.85), file_split(train, test))
    assert outcome.book.classes_.tolist() == ["flood", "normal", "scan"]
    flags, scores = (
        outcome.book.is_anomaly(test.features),
        outcome.book.anomaly_score(test.features),
    )
    assert outcome.summary()["accuracy"] == (flags == test.labels).mean()
    false_alarms, detections, _ = roc_curve(test.labels, scores)
    assert outcome.detection_at(0.1) >= detections[false_alarms <= 0.1].max()


@pytest.mark.filterwarnings("ignore:For backward compatibility")
def test_the_quick_ripper_score_is_wittgensteins():
    pytest.importorskip("wittgenstein")
    train, rows = connections(300, 0), connections(25, 1).features
    model = study.Ripper().fit(train.features, train.labels.to_numpy())
    expected = model.model_.predict_proba(rows.astype({"service": object}))[:, 1]
    np.testing.assert_allclose(model.anomaly_score(rows), expected)


def test_targets_on_the_kdd99_holdout(real_data):
    split = distinct_split(load_kdd99())
    paper = study.assess(IFRSCAD(), split).summary()
    assert paper["false alarms"] <= 1 - 0.9699
    assert paper["detection"] >= 0.9629
    book = study.assess(RuleBook(0.85), split).summary()
    assert book["rules"] <= 100
    assert book["conditions"] <= 8
    assert book["balanced accuracy"] >= 0.985
