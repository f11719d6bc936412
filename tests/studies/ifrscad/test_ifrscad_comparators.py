"""What the IFRSCAD paper's comparators must all do."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import balanced_accuracy_score
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from helpers.studies.ifrscad.rivals.bayes_network import BayesNetwork
from helpers.studies.ifrscad.rivals.deep_rbf import MARGIN, DeepRBF
from helpers.studies.ifrscad.rivals.entropy_tree import EntropyTree
from helpers.studies.ifrscad.rivals.intuitionistic_cmeans import IntuitionisticCMeans
from helpers.studies.ifrscad.rivals.mcad import MCAD
from helpers.studies.ifrscad.rivals.rough_reduct import RoughReductClassifier

CLASSIFIERS = [
    BayesNetwork(),
    DeepRBF(max_steps=40),
    EntropyTree(),
    IntuitionisticCMeans(),
    RoughReductClassifier(),
]


def traffic(seed, size=1500):
    """Attacks are huge transfers, or anything on IRC."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "bytes": np.exp(rng.normal(6, 1, size) + 12 * (rng.random(size) < 0.05)),
            "service": rng.choice(["web", "mail", "irc"], size, p=[0.6, 0.35, 0.05]),
            "noise": rng.normal(size=size),
            "constant": 1.0,
        }
    )
    return frame, ((frame["bytes"] > 1e5) | (frame["service"] == "irc")).astype(int)


@parametrize_with_checks([*CLASSIFIERS, MCAD()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("model", CLASSIFIERS, ids=repr)
def test_finds_a_rare_class_in_heavy_tailed_mixed_columns(model):
    test, labels = traffic(1)
    flags = clone(model).fit(*traffic(0)).is_anomaly(test)
    assert balanced_accuracy_score(labels, flags) > 0.98


@pytest.mark.parametrize("model", [*CLASSIFIERS, MCAD()], ids=repr)
def test_awkward_cells_get_finite_scores_that_do_not_depend_on_the_batch(model):
    train, labels = traffic(0, size=300)
    train.loc[:3, "bytes"] = [np.nan, np.inf, -np.inf, 1e308]
    fitted = clone(model).fit(train.assign(empty=np.nan), labels)
    test = train.head(8).assign(empty=[np.nan, 5] * 4, service=["web", "unseen", None, "irc"] * 2)
    scores = fitted.anomaly_score(test)
    assert np.isfinite(scores).all()
    alone = [fitted.anomaly_score(test.iloc[[row]])[0] for row in range(len(test))]
    np.testing.assert_allclose(alone, scores, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("model", [*CLASSIFIERS, MCAD()], ids=repr)
def test_identical_normal_rows_are_not_flagged(model):
    rows = [[1.0, "web"]] * 50
    assert not clone(model).fit(rows, [0] * 50).is_anomaly(rows).any()


def test_tree_equals_scikit_learns_on_raw_numbers_even_beside_a_huge_one():
    rng = np.random.default_rng(0)
    rows = rng.random((600, 3))
    labels = rows.sum(axis=1) > 1.5
    rows[0] = 1e18
    expected = DecisionTreeClassifier(criterion="entropy", random_state=0)
    expected.fit(rows[:400], labels[:400])
    predicted = EntropyTree().fit(rows[:400], labels[:400]).predict(rows[400:])
    assert predicted.tolist() == expected.predict(rows[400:]).tolist()


def test_deep_rbf_learns_a_curved_boundary_keeps_its_margin_and_rejects_far_rows():
    rows = np.random.default_rng(0).normal(size=(1500, 2))
    labels = (rows[:, 0] * rows[:, 1] > 0).astype(int)
    model = DeepRBF().fit(rows[:1000], labels[:1000])
    assert model.score(rows[1000:], labels[1000:]) > 0.96
    distances = model._distances(rows)
    assert np.median(distances[np.arange(1500), labels]) < 0.1 * MARGIN
    assert np.median(distances[np.arange(1500), 1 - labels]) > MARGIN
    far = [[1e30, -1e30], [-1e30, 1e30]]
    assert model.is_anomaly(far).all()


def test_mcad_merges_pieces_of_a_blob_and_flags_the_small_cluster():
    rng = np.random.default_rng(0)
    sizes = [300, 270, 30]
    rows = np.repeat([[0, 0], [10, 0], [5, 10]], sizes, axis=0) + rng.normal(0, 0.3, (600, 2))
    model = MCAD().fit(rows)
    assert len(model.centres_) == 25
    assert sorted(set(model.sizes_)) == sorted(sizes)
    assert np.flatnonzero(model.is_anomaly(rows)).tolist() == list(range(570, 600))
    shares = np.exp(-model.anomaly_score(rows))
    np.testing.assert_allclose(shares, np.repeat(sizes, sizes) / 600, atol=0.5 / 600)
