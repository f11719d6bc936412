import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_t
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from helpers.detectors.fcbct.ellipsoids import Ellipsoid
from helpers.detectors.fcbct.plus import FCBCTPlus

RNG = np.random.default_rng(0)
ROWS, NEW_ROWS = RNG.normal(size=(300, 5)), RNG.normal(size=(1000, 5))
NOISY = (ROWS[:, 0] * ROWS[:, 1] + ROWS[:, 2] + RNG.normal(size=300) > 1).astype(int)


@parametrize_with_checks([FCBCTPlus(max_iter=2)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_an_ellipsoid_is_a_t_density_times_its_size():
    def gap(points):
        covariance = (len(points) * np.cov(points.T, ddof=0) + 5 * np.eye(5)) / (len(points) + 5)
        density = multivariate_t(points.mean(axis=0), covariance, df=4).logpdf(NEW_ROWS)
        ours = Ellipsoid.around(points, np.eye(5)).log_membership(NEW_ROWS)
        return ours - density - np.log(len(points))

    assert np.ptp([gap(ROWS), gap(3 * ROWS[:20])]) < 1e-9


def test_an_oblique_boundary_is_learned_better_than_by_a_tree():
    labels, truth = ((rows.sum(axis=1) > 1).astype(int) for rows in (ROWS, NEW_ROWS))
    tree = DecisionTreeClassifier(random_state=0).fit(ROWS, labels).score(NEW_ROWS, truth)
    assert FCBCTPlus().fit(ROWS, labels).score(NEW_ROWS, truth) > tree + 0.08


def test_small_values_of_a_heavy_tailed_column_can_be_split():
    sizes = np.append(np.arange(200.0) % 20, 1e12)
    labels = (sizes == 7).astype(int)
    assert FCBCTPlus().fit(sizes[:, None], labels).score(sizes[:, None], labels) == 1


@pytest.mark.parametrize(
    "part", ["per_class", "feature_weights", "ellipsoids", "with_columns", "prune", "balance"]
)
def test_each_part_can_be_switched_off(part):
    whole, without = (FCBCTPlus(**{part: on}).fit(ROWS, NOISY) for on in (True, False))
    assert not np.allclose(whole.predict_proba(NEW_ROWS), without.predict_proba(NEW_ROWS))


def test_distant_outliers_come_first_and_rows_score_alike_alone():
    frame = pd.DataFrame(ROWS, columns=list("abcde")).assign(one=1, port=["ssh", "dns"] * 150)
    frame.loc[0, "a"], frame.loc[1, "b"] = np.nan, np.inf
    model = FCBCTPlus(normal_label="ok").fit(
        frame, np.array(["ok", "dos", "scan"])[NOISY * np.tile([1, 2], 150)]
    )
    new = frame.head(4).assign(c=[0, 0, -1e3, -1e300], port=["ssh", "telnet", "ssh", "ssh"])
    scores = model.anomaly_score(new)
    # The first two training rows are themselves glaring.
    assert model.anomaly_score(frame[2:]).max() < scores[2] < scores[3] < np.inf
    assert model.is_anomaly(new)[2:].all()
    alone = [model.anomaly_score(new.iloc[[row]])[0] for row in range(4)]
    np.testing.assert_allclose(scores, alone, rtol=0, atol=1e-9)


def test_identical_rows_and_tiny_tables():
    same = FCBCTPlus().fit(np.ones((50, 2)), np.zeros(50, dtype=int))
    assert same.is_anomaly([[1.0, 1.0], [1.0, 2.0]]).tolist() == [False, True]
    tiny = FCBCTPlus().fit([[0.0], [0.1], [1.0]], [0, 0, 1])
    assert tiny.predict([[0.0], [1.0]]).tolist() == [0, 1]
