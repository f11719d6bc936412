from itertools import combinations

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.utils.estimator_checks import parametrize_with_checks

from helpers.detectors import FCBCT
from helpers.search.population import Problem
from helpers.studies.fcbct.rivals.centroids import CSO, FCOAC, PSO, SADA, TVCPSO, KMeansClassifier
from helpers.studies.fcbct.rivals.networks import CNN, LSTM, Autoencoder
from helpers.studies.fcbct.rivals.ssad import SSAD
from helpers.studies.fcbct.variants import (
    KMeansDistances,
    KMeansMemberships,
    LiteralLevy,
    RawMemberships,
    WithColumns,
)

ROWS, BLOBS = make_blobs(300, n_features=3, centers=5, cluster_std=0.6, random_state=3)
LABELS = (BLOBS >= 3).astype(int)
SEARCHED = [
    PSO(),
    TVCPSO(),
    FCOAC(),
    SADA(),
    *(CSO(fitness=f) for f in ("mse", "silhouette", "both")),
]
VARIANTS = [
    kind(max_iter=20, guard=False)
    for kind in (KMeansDistances, KMeansMemberships, LiteralLevy, RawMemberships, WithColumns)
]


@parametrize_with_checks([SADA(evaluations=50), KMeansClassifier()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("model", [*SEARCHED, KMeansClassifier(), *VARIANTS], ids=str)
def test_separate_blobs_are_learned(model):
    assert model.fit(ROWS[:200], LABELS[:200]).score(ROWS[200:], LABELS[200:]) > 0.97


def test_searches_differ_and_spend_what_fcbct_spends(monkeypatch):
    evaluate, spent = Problem.evaluate, []

    def counted(problem, candidates):
        spent[-1] += len(candidates)
        return evaluate(problem, candidates)

    monkeypatch.setattr(Problem, "evaluate", counted)
    centroids = []
    for model in SEARCHED:
        spent.append(0)
        centroids.append(model.fit(ROWS, LABELS).centroids_)
    assert set(spent) == {3125}
    assert not any(np.array_equal(a, b) for a, b in combinations(centroids, 2))


def test_kmeans_clusters_take_their_majority():
    labels = np.random.default_rng(0).integers(2, size=300)
    model = KMeansClassifier(max_correlation=1.0).fit(ROWS, labels)
    scaled = (ROWS - ROWS.min(axis=0)) / np.ptp(ROWS, axis=0)
    clusters = KMeans(5, n_init=10, random_state=0).fit_predict(scaled)
    expected = [labels[clusters == cluster].mean() for cluster in clusters]
    np.testing.assert_allclose(model.anomaly_score(ROWS), expected)


def test_sada_cuts_off_the_rim_of_a_cluster():
    rows = np.random.default_rng(0).normal(size=(400, 2))
    rim = (np.linalg.norm(rows, axis=1) > 2).astype(int)
    assert SADA(n_clusters=1).fit(rows, rim).is_anomaly(rows)[rim == 1].mean() > 0.8
    assert not PSO(n_clusters=1).fit(rows, rim).is_anomaly(rows).any()


def test_ssad_finds_rows_that_break_a_dependence_between_columns():
    rng = np.random.default_rng(0)
    line = rng.random(500)
    labels = (rng.random(500) < 0.2).astype(int)
    rows = np.column_stack([line, np.where(labels, (line + 0.5) % 1, line)])
    model = SSAD(sample_size=250).fit(rows[:400], labels[:400])
    assert (model.is_anomaly(rows[400:]) == labels[400:]).mean() > 0.95
    np.testing.assert_allclose(model.predict_proba(rows).sum(axis=1), 1)
    with pytest.raises(ValueError, match="some anomalous"):
        SSAD().fit(rows, np.zeros(500, dtype=int))


def test_each_variant_grows_its_own_tree():
    labels = np.random.default_rng(0).integers(2, size=300)
    models = [*VARIANTS, FCBCT(max_iter=20, guard=False)]
    assert len({model.fit(ROWS, labels).tree_.threshold.tobytes() for model in models}) == 6


@pytest.mark.parametrize("kind", [CNN, LSTM, Autoencoder])
def test_a_network_learns_and_repeats_itself(kind):
    first, second = (kind(steps=60).fit(ROWS[:200], LABELS[:200]) for _ in range(2))
    assert first.score(ROWS[200:], LABELS[200:]) > 0.95
    np.testing.assert_array_equal(first.predict_proba(ROWS), second.predict_proba(ROWS))
