import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import IsolationForest
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB

from helpers.data import Dataset, load_uci
from helpers.detectors import KMeansDetector
from helpers.detectors.base import OutlierDetector
from helpers.evaluation import splits
from helpers.evaluation.origin import Origin
from helpers.evaluation.trial import run_trials

IRIS = load_uci("iris")


class GlobalNoise(OutlierDetector):
    def __init__(self, contamination=0.1):
        self.contamination = contamination

    def _fit_points(self, points, counts):
        self.direction_ = np.random.normal(size=points.shape[1])  # noqa: NPY002

    def _score_points(self, points):
        return points @ self.direction_


def test_trials_equal_scikit_learns_cross_validation():
    answers = ("flags", "chances")
    trials = run_trials({"bayes": GaussianNB()}, splits.folds(IRIS, seed=3), answers=answers)
    ours = pd.concat(pd.Series(trial.chances, trial.labels.index) for trial in trials).sort_index()
    folds = StratifiedKFold(5, shuffle=True, random_state=3)
    expected = cross_val_predict(
        GaussianNB(), IRIS.features, IRIS.labels, cv=folds, method="predict_proba"
    )
    np.testing.assert_allclose(ours, expected[:, 1], atol=1e-6)
    assert trials.table(lambda trial: {})["fold"].tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("model", [IsolationForest(n_estimators=5), GlobalNoise()])
def test_an_unseeded_estimator_takes_the_splits_seed(model, tmp_path, monkeypatch):
    def scores(seed, cache):
        monkeypatch.setenv("ANOMALYBOOK_CACHE", str(tmp_path / cache))
        rows = np.arange(150)
        return run_trials({"mine": model}, [splits.Split(IRIS, rows, rows, seed)])[0].scores

    assert (scores(0, "a") == scores(0, "b")).all()
    assert (scores(0, "a") != scores(1, "a")).any()


@pytest.mark.parametrize(
    ("models", "departs"),
    [
        ({"k": KMeansDetector(n_clusters=2, random_state=9), "extra": GaussianNB()}, False),
        ({"k": KMeansDetector(n_clusters=3)}, True),
        ({"extra": GaussianNB()}, True),
    ],
)
def test_a_model_edited_in_a_cell_departs_from_the_study(models, departs):
    specified = {"k": KMeansDetector(n_clusters=2)}
    trials = run_trials(models, [splits.holdout(IRIS)], specified=specified)
    assert bool(trials.origin.departure) == departs


def test_a_result_keeps_its_origin_among_later_ones():
    quick = Origin("quick", {"k": 3}, {"k": 2}).of(IRIS.sample(50))
    later = Origin("standard", {"k": 2}, {"k": 2})
    both = later.of(quick, later.of(IRIS))
    assert (both.profile, both.changed, both.status) == ("quick", {"k": 3}, "excerpt")
    assert not later.of(IRIS).departure


@pytest.mark.parametrize("seed", range(3))
def test_a_distinct_holdout_tests_only_new_rows(seed):
    twice = Dataset.stack([IRIS, IRIS])
    split = splits.distinct_holdout(twice, seed=seed)
    groups = splits.row_groups(twice.features)
    assert not set(groups[split.train]) & set(groups[split.test])
    assert len(split.train) + len(split.test) == len(IRIS.features.drop_duplicates())


def test_a_shortened_split_keeps_its_classes_in_proportion_and_says_its_size():
    whole = splits.holdout(IRIS)
    short = splits.shortened(whole, 60, 1000)
    assert short.training_rows()[1].mean() == pytest.approx(IRIS.labels.mean())
    assert set(short.training_rows()[0].index) < set(whole.training_rows()[0].index)
    assert splits.sizes_text([short]) == "up to 60 training and 45 test rows"


def test_two_files_keep_their_sides():
    split = splits.two_files(IRIS.take(np.arange(60)), IRIS.sample(20))
    assert (len(split.train), len(split.test), split.source.status) == (60, 20, "excerpt")
    np.testing.assert_array_equal(split.test_rows()[0], IRIS.sample(20).features)
