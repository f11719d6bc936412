"""What every exported detector promises."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from helpers import detectors
from helpers.detectors import DETECTORS, VARIANTS, make_detector


def test_every_named_detector_is_exported():
    classes = {type(make_detector(name)).__name__ for name in DETECTORS | VARIANTS}
    assert classes == set(detectors.__all__) - {"DETECTORS", "VARIANTS", "make_detector"}


@parametrize_with_checks([make_detector("ensemble")])
def test_the_ensemble_passes_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", ["ensemble", "iforest", "ifrscad", "rulebook"])
@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.coo_array])
def test_a_sparse_matrix_scores_as_its_dense_form(name, kind):
    dense = np.random.default_rng(0).poisson(0.5, (80, 4))
    labels = (dense[:, 0] > 1).astype(int)
    expected = make_detector(name).fit(dense, labels).anomaly_score(dense)
    found = make_detector(name).fit(kind(dense), labels).anomaly_score(kind(dense))
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("name", DETECTORS | VARIANTS)
def test_a_row_scores_the_same_alone_in_a_batch_and_in_another_column_order(name):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"size": rng.lognormal(size=150), "rate": rng.random(150), "constant": 1}
        | {"service": rng.choice(["http", "ftp", None], 150)}
    )
    frame.loc[:2, "size"] = [np.nan, np.inf, -np.inf]
    model = make_detector(name, **({"steps": 50} if name == "vae-dose" else {}))
    model.fit(frame, (frame["rate"] > 0.8).astype(int) if is_classifier(model) else None)

    other = pd.concat([frame.head(8), frame.head(2).assign(service="irc", rate=1e300)])
    scores = model.anomaly_score(other)
    assert scores.dtype == np.float64
    assert np.isfinite(scores).all()
    alone = [model.anomaly_score(other.iloc[[n], ::-1])[0] for n in range(len(other))]
    np.testing.assert_allclose(alone, scores, rtol=1e-9, atol=1e-9)
    assert model.is_anomaly(other).dtype == bool
    assert model.is_anomaly(other)[-2:].all()
