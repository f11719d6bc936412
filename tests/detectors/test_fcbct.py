import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from helpers.detectors.fcbct.classifier import FCBCT
from helpers.detectors.fcbct.cuckoo import CuckooDetector
from helpers.fuzzy.shapes import SHAPES

RNG = np.random.default_rng(0)
ROWS = RNG.normal(size=(150, 3)) + np.repeat([[0, 0, 0], [4, 0, 0], [0, 3, 2]], 50, axis=0)
LABELS = np.repeat([0, 0, 1], 50)
NEW_ROWS = RNG.normal(size=(300, 3)) * 3
both = pytest.mark.parametrize("kind", [CuckooDetector, FCBCT])


@parametrize_with_checks([CuckooDetector(max_iter=3), FCBCT(max_iter=3)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@both
@pytest.mark.parametrize(
    "change",
    [
        {"n_clusters": 3},
        {"n_nests": 10},
        {"discovery_rate": 0.5},
        {"step_size": 1.0},
        {"max_iter": 50},
        {"membership": "trimf"},
        {"fuzzifier": 3.0},
        {"fitness": "mse"},
        {"fitness": "silhouette"},
        {"silhouette_weight": 0.05},
        {"threshold": 0.2},
        {"threshold": 0.8},
    ],
    ids=str,
)
def test_every_parameter_of_table_2_changes_the_result(kind, change):
    def result(model):
        return np.append(model.anomaly_score(NEW_ROWS), model.is_anomaly(NEW_ROWS))

    changed = kind(**change).fit(ROWS, LABELS)
    assert not np.allclose(result(changed), result(kind().fit(ROWS, LABELS)))


@both
@pytest.mark.parametrize("shape", SHAPES)
def test_distant_outliers_outrank_every_training_row_in_order(kind, shape):
    model = kind(membership=shape, max_iter=20).fit(ROWS, LABELS)
    outliers = np.outer([-20, -1e3, -1e9], np.ones(3))
    scores = model.anomaly_score(outliers)
    assert model.anomaly_score(ROWS).max() < scores[0] < scores[1] < scores[2]
    assert model.is_anomaly(outliers).all()


@both
@pytest.mark.parametrize("column", ["constant", "copy"])
def test_a_wild_value_in_a_dropped_column_is_seen(kind, column):
    frame = pd.DataFrame(ROWS, columns=list("abc")).assign(constant=1.0, copy=2 * ROWS[:, 0])
    model = kind(max_iter=20).fit(frame, LABELS)
    assert model.space_.kept.tolist() == [True, True, True, False, False]
    odd = frame.head(1).assign(**{column: 1000.0})
    assert model.anomaly_score(odd)[0] > model.anomaly_score(frame).max()


@pytest.mark.parametrize("copies", [1, 4])
@pytest.mark.parametrize("distance", [15, 1e6])
def test_outliers_among_the_training_rows_come_first(copies, distance):
    rows = np.vstack([np.full((copies, 3), distance), ROWS])
    model = CuckooDetector().fit(rows)
    scores = model.anomaly_score(rows)
    assert scores[0] > scores[copies:].max()
    assert model.is_anomaly(rows)[0]
    assert model.is_anomaly(ROWS).mean() < 0.1


def test_an_outlier_among_a_dozen_rows_is_not_a_cluster():
    rows = np.vstack([[50.0, 50, 50], ROWS[:12]])
    assert CuckooDetector().fit(rows).anomaly_score(rows).argmax() == 0


@both
def test_identical_rows_and_tiny_tables(kind):
    same = kind(max_iter=5).fit(np.ones((50, 2)), np.zeros(50, dtype=int))
    assert same.is_anomaly([[1.0, 1.0], [1.0, 2.0]]).tolist() == [False, True]
    tiny = kind(max_iter=5).fit([[0.0], [0.1], [1.0]], [0, 0, 1])
    assert tiny.is_anomaly([[0.0], [50.0]]).tolist() == [False, True]


@both
def test_mixed_columns_score_the_same_alone_and_together(kind):
    frame = pd.DataFrame(ROWS, columns=list("abc")).assign(port=np.repeat(["ssh", "dns"], 75))
    frame.loc[0, "a"], frame.loc[1, "b"] = np.nan, np.inf
    model = kind(max_iter=10).fit(frame, LABELS)
    new = frame.head(6).assign(port=["ssh"] * 5 + ["telnet"])
    alone = [model.anomaly_score(new.iloc[[row]])[0] for row in range(6)]
    np.testing.assert_allclose(model.anomaly_score(new), alone, rtol=0, atol=1e-9)
    assert np.isfinite(alone).all()
    assert kind is FCBCT or alone[-1] > model.anomaly_score(frame)[5]


def test_a_share_replaces_the_threshold():
    published, guarded = (CuckooDetector(contamination=0.1, guard=on) for on in (False, True))
    assert published.fit(ROWS).is_anomaly(ROWS).sum() == 15
    # The guarded threshold comes from held-out rows, which score higher.
    assert 8 <= guarded.fit(ROWS).is_anomaly(ROWS).sum() <= 15


def test_the_prediction_is_a_tree_on_the_weights():
    model = FCBCT().fit(ROWS, LABELS)

    def weights(rows):
        return model.clusters_.weights(model.space_.transform(rows))

    tree = DecisionTreeClassifier(min_samples_leaf=5, random_state=0).fit(weights(ROWS), LABELS)
    np.testing.assert_allclose(model.predict_proba(NEW_ROWS), tree.predict_proba(weights(NEW_ROWS)))
    assert (model.is_anomaly(ROWS) == (model.predict(ROWS) == 1)).all()
    assert len(model.history_) == 101
    assert model.history_[-1] < model.history_[0]
