"""Estimators from elsewhere answer as the book's own do."""

import pickle

import numpy as np
import pandas as pd
import pytest
from pyod.models.knn import KNN
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import IsolationForest, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.neighbors import KernelDensity, LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from helpers.detectors import make_detector

BY_NAME = make_column_transformer((OneHotEncoder(), ["service"]), remainder="passthrough")


class Plain:
    def __init__(self, limit=4, random_state=None):
        self.limit, self.random_state = limit, random_state

    def fit(self, X):
        self.median_ = X["size"].median()

    def anomaly_score(self, X):
        return (X["size"] - self.median_).abs()

    def is_anomaly(self, X):
        return [int(score > self.limit) for score in self.anomaly_score(X)]


class PlainWithLabels(Plain):
    def fit(self, X, y):
        self.median_ = X["size"][y == "fine"].median()


class UntaggedWithLabels(PlainWithLabels, BaseEstimator):
    pass


class LikePyOD:
    def fit(self, X):
        self.median_ = np.median(X, axis=0)

    def decision_function(self, X):
        return np.abs(X - self.median_)[:, 0]

    def predict(self, X):
        return (self.decision_function(X) > 1.5).astype(int)


@pytest.fixture
def traffic():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"size": rng.normal(size=200), "service": rng.choice(["a", "b"], 200)})
    frame.loc[:9, "size"] += np.linspace(8, 30, 10)
    return frame, np.where(frame.index < 10, "attack", "fine")


@pytest.mark.parametrize(
    "detector",
    [
        IsolationForest(random_state=0),
        LocalOutlierFactor(novelty=True),
        "pyod.models.knn:KNN",
        make_pipeline(StandardScaler(), KNN()),
        make_pipeline(StandardScaler(), make_pipeline(PCA(2), KNN())),
        make_pipeline(BY_NAME, KNN()),
        make_pipeline(FunctionTransformer(), make_detector("iforest", contamination=0.05)),
        Plain,
        Plain(),
        LikePyOD,
    ],
)
def test_other_libraries_outlier_detectors_score_anomalies_higher(detector, traffic):
    frame, labels = traffic
    assert not is_classifier(make_detector(detector))
    model = pickle.loads(pickle.dumps(clone(make_detector(detector)).fit(frame)))
    scores = model.anomaly_score(frame)
    assert scores[labels == "attack"].min() > np.quantile(scores[labels == "fine"], 0.9)
    assert model.is_anomaly(frame)[5:10].all()
    assert model.is_anomaly(frame)[10:].mean() < 0.5


@pytest.mark.parametrize(
    "detector",
    [
        DecisionTreeClassifier,
        LinearSVC(),
        make_pipeline(StandardScaler(), LinearSVC()),
        make_pipeline(BY_NAME, LinearSVC()),
        GridSearchCV(LinearSVC(), {"C": [1, 10]}, cv=2),
        make_pipeline(PCA(), GridSearchCV(DecisionTreeClassifier(), {"max_depth": [2]}, cv=2)),
        VotingClassifier([("tree", DecisionTreeClassifier())]),
    ],
)
def test_other_libraries_classifiers_take_a_normal_label(detector, traffic):
    frame, labels = traffic
    model = make_detector(detector, normal_label="fine").fit(frame, labels)
    assert (model.is_anomaly(frame[["service", "size"]]) == (labels == "attack")).all()
    assert is_classifier(model)
    assert (model.predict(frame) == labels).all()
    assert model.anomaly_score(frame)[:10].min() > model.anomaly_score(frame)[10:].max()


def test_a_classifier_keeps_its_own_threshold(traffic):
    frame, labels = traffic
    eager = FixedThresholdClassifier(LogisticRegression(), threshold=0.001)
    model = make_detector(eager).fit(frame, labels == "attack")
    assert (model.is_anomaly(frame) == (model.anomaly_score(frame) >= 0.001)).all()


def test_pairwise_margins_are_not_taken_for_classes():
    rows, labels = np.arange(40.0)[:, None], np.arange(40) // 10
    model = make_detector(SVC(C=100, decision_function_shape="ovo")).fit(rows, labels)
    assert model.predict_proba([[5.0], [35.0]]).tolist() == [[1, 0, 0, 0], [0, 0, 0, 1]]


@pytest.mark.parametrize(
    "density",
    [
        KernelDensity(bandwidth=0.3),
        KernelDensity(kernel="epanechnikov", bandwidth=3),
        GaussianMixture(2, random_state=0),
        make_pipeline(PCA(5), GaussianMixture()),
        GridSearchCV(KernelDensity(), {"bandwidth": [0.5, 1]}, cv=2),
        PCA(2),
    ],
    ids=str,
)
def test_a_density_model_flags_its_share_of_new_rows(density):
    rng = np.random.default_rng(0)
    model = make_detector(density, contamination=0.05).fit(rng.normal(size=(400, 6)))
    assert 0.015 < model.is_anomaly(rng.normal(size=(1000, 6))).mean() < 0.08
    assert model.is_anomaly(np.full((1, 6), 30.0)).all()
    assert np.isfinite(model.anomaly_score(np.full((1, 6), 30.0))).all()


@pytest.mark.parametrize("plain", [PlainWithLabels, UntaggedWithLabels])
def test_a_plain_class_gets_labels_if_it_needs_them(plain, traffic):
    frame, labels = traffic
    model = make_detector(plain(), limit=5).set_params(random_state=7).fit(frame, labels)
    assert is_classifier(model)
    assert (model.is_anomaly(frame) == (labels == "attack")).all()
    assert (model.limit, model.estimator_.random_state) == (5, 7)


def test_repeats_in_a_batch_change_no_score(traffic):
    frame, _ = traffic
    flood = pd.concat([frame.head(20), frame.iloc[[3] * 500]])
    model = make_detector("pyod.models.ecod:ECOD").fit(frame)
    assert (model.anomaly_score(flood)[:20] == model.anomaly_score(frame.head(20))).all()


def test_a_normal_label_that_training_lacks_is_an_error(traffic):
    model = make_detector(DecisionTreeClassifier).fit(*traffic)
    with pytest.raises(ValueError, match="normal_label=0 is not among"):
        model.is_anomaly(traffic[0])


@pytest.mark.parametrize(
    ("detector", "message"),
    [
        ("forrest", "Choose from"),
        ("no.such:Thing", "Cannot import"),
        (LocalOutlierFactor(), "novelty"),
    ],
)
def test_unusable_detectors_are_explained(detector, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make_detector(detector)
