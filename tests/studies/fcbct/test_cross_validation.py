from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, f1_score, root_mean_squared_error

from helpers.data import load_uci
from helpers.detectors.fcbct.classifier import FCBCT
from helpers.detectors.registry import make_detector
from helpers.studies.fcbct.cross_validation import (
    METRICS,
    Fold,
    all_folds,
    cross_validate,
    score_fold,
    summarise,
    summarise_overall,
)
from helpers.studies.fcbct.methods import at_most, plain_tree

GLASS = load_uci("glass")


def test_each_row_is_tested_once_a_repeat_and_never_trained_on_there():
    tested = {0: [], 1: []}
    for fold in all_folds(2, 5, seed=0):
        train, test = fold.split(GLASS)
        assert not set(train.features.index) & set(test.features.index)
        assert test.labels.mean() == pytest.approx(GLASS.labels.mean(), abs=0.02)
        tested[fold.repeat] += list(test.features.index)
    assert sorted(tested[0]) == sorted(tested[1]) == list(range(214))
    assert tested[0] != tested[1]


def test_shared_preprocessing_equals_fitting_the_estimator_itself():
    fold = Fold(repeat=1, number=2)
    train, test = fold.split(GLASS)
    model = FCBCT(max_iter=10, random_state=fold.random_state).fit(train.features, train.labels)
    predicted, chances = model.predict(test.features), model.predict_proba(test.features)[:, 1]
    [scores] = score_fold(GLASS, fold, {"fcbct": FCBCT(max_iter=10)})
    assert scores["accuracy"] == pytest.approx(100 * accuracy_score(test.labels, predicted))
    assert scores["f1"] == pytest.approx(100 * f1_score(test.labels, predicted))
    assert scores["rmse"] == pytest.approx(root_mean_squared_error(test.labels, chances))


def test_shuffled_labels_cannot_be_learned():
    noise = replace(GLASS, labels=pd.Series(np.random.default_rng(0).permutation(214) % 2))
    models = {
        "fcbct": FCBCT(max_iter=5, min_samples_leaf=1),
        "tree": plain_tree(),
        "unlabelled": make_detector("sklearn.svm:OneClassSVM"),
    }
    scores = cross_validate(models, {"noise": noise}, repeats=1)
    assert scores.groupby("method")["accuracy"].mean().between(38, 62).all()
    assert len(scores) == 15


def test_deviations_are_over_whole_repeats_and_data_sets_count_equally():
    rows = [("a", 0, 0), ("a", 0, 20), ("a", 1, 30), ("a", 2, 50), ("b", 0, 90), ("b", 1, 90)]
    scores = pd.DataFrame(rows, columns=["dataset", "repeat", "value"]).assign(method="m")
    scores = scores.assign(**dict.fromkeys([*METRICS, "rmse"], scores["value"]))
    assert summarise(scores).loc[0, ["mean", "sd"]].tolist() == [30, 20]
    assert summarise_overall(scores).loc[0, ["mean", "sd"]].tolist() == pytest.approx([60, 50**0.5])


def test_a_sample_is_marked_as_an_excerpt():
    assert at_most(GLASS, 0).status == at_most(GLASS, 214).status == "official"
    assert (at_most(GLASS, 50).status, len(at_most(GLASS, 50).labels)) == ("excerpt", 50)
    with pytest.raises(ValueError, match="at least 1 repeat"):
        all_folds(0, 5, 0)
