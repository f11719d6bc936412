import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from helpers.data import Dataset, Source
from helpers.detectors import RuleBook
from helpers.evaluation.trial import run_trials
from helpers.studies.ifrscad import rulebook_study as study


def connections():
    classes = pd.Series(np.repeat(["normal", "flood", "scan", "rare"], [900, 400, 80, 9]))
    noise = np.random.default_rng(0).normal(size=(2, len(classes)))
    features = pd.DataFrame(
        {"flood": noise[0] + 9 * (classes == "flood"), "scan": noise[1] + 9 * (classes == "scan")}
    )
    labels, source = (classes != "normal").astype(int), Source("made up", "simulated", "0")
    return Dataset(features, labels, classes.astype("category"), source)


def test_a_type_that_is_left_out_is_tested_and_never_trained_on():
    splits = study.without_each_type(connections(), 500, 100, seed=0)
    assert [split.key["type"] for split in splits] == ["flood", "scan"]
    trained, tested = (
        splits[0].data.classes.iloc[rows].astype(str).value_counts().to_dict()
        for rows in (splits[0].train, splits[0].test)
    )
    assert trained == {"normal": 350, "scan": 80, "rare": 9}
    assert tested == {"normal": 150, "flood": 100}


def test_a_shortened_set_keeps_some_anomalies_and_shares_no_row():
    (split,) = study.adbench_splits(["cardio"], 20, seed=0)
    (train, train_labels), (test, _) = split.training_rows(), split.test_rows()
    assert train_labels.sum() == 10
    assert len(train) <= 30
    assert train.index.intersection(test.index).empty


def test_sizes_count_rules_and_leaves():
    models = {
        "book": RuleBook(0, max_rules=2),
        "tree": DecisionTreeClassifier(max_leaf_nodes=2),
        "forest": RandomForestClassifier(3, max_leaf_nodes=2),
    }
    splits = study.without_each_type(connections(), 500, 100, seed=0)[:1]
    table = run_trials(models, splits, inspect=study.size_of).table(study.measures)
    assert table["rules"].tolist() == [2, 2, 6]


def test_rates_by_hand():
    rates = study.rates([0, 0, 0, 1, 1], [False, False, True, True, False], [0, 1, 3, 4, 2])
    assert rates["accuracy"] == pytest.approx(3 / 5)
    assert rates["false alarms"] == pytest.approx(1 / 3)
    assert rates["detection"] == rates["found at 10%"] == 0.5
    assert rates["average precision"] == pytest.approx((1 + 2 / 3) / 2)
