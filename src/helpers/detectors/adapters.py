"""Give estimators from scikit-learn, PyOD or the reader the interface of the book's detectors."""

from typing import Any, Self

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import clone

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.base import AnomalyClassifier, Detector
from helpers.detectors.core.encoding import Encoding


class OutlierAdapter(Detector):
    """Run another library's outlier detector on standardised, one-hot columns.

    Parameters
    ----------
    estimator : estimator
        A PyOD detector, or one with scikit-learn's `score_samples` or `decision_function`.
        It keeps its own threshold. If its scores depend on the rows scored together, as
        those of PyOD's ECOD do, the adapter's do too.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit a copy of the estimator; `y` is ignored."""
        values = self._read_training(X)
        self.encoding_ = Encoding.fit(self.schema_, values, "standard")
        self.estimator_ = clone(self.estimator, safe=False)
        self.estimator_.fit(self.encoding_.transform(values))
        return self

    def _points(self, X: Any) -> FloatArray:
        values = self._read(X)
        return self.encoding_.transform(values)

    def anomaly_score(self, X: Any) -> FloatArray:
        """Return one score per row; higher is more anomalous."""
        points = self._points(X)
        if _follows_pyod(self.estimator_):
            return np.asarray(self.estimator_.decision_function(points), dtype=np.float64)
        score = getattr(self.estimator_, "score_samples", None) or self.estimator_.decision_function
        return -np.asarray(score(points), dtype=np.float64)

    def is_anomaly(self, X: Any) -> BoolArray:
        """Return the estimator's own flags."""
        points = self._points(X)
        return self.estimator_.predict(points) == (1 if _follows_pyod(self.estimator_) else -1)

    def predict(self, X: Any) -> IntArray:
        """Return -1 for each anomaly and 1 for each other row."""
        return np.where(self.is_anomaly(X), -1, 1)


class ClassifierAdapter(AnomalyClassifier):
    """Run a scikit-learn classifier on standardised, one-hot columns.

    Parameters
    ----------
    estimator : classifier
        One with `predict_proba` or `decision_function`.
    normal_label : object, default=0
        The class that means normal.
    """

    def __init__(self, estimator: Any, normal_label: Any = 0) -> None:
        self.estimator = estimator
        self.normal_label = normal_label

    def _fit_values(self, values: FloatArray, codes: IntArray) -> None:
        self.encoding_ = Encoding.fit(self.schema_, values, "standard")
        self.estimator_ = clone(self.estimator).fit(self.encoding_.transform(values), codes)

    def _class_probabilities(self, values: FloatArray) -> FloatArray:
        points = self.encoding_.transform(values)
        if hasattr(self.estimator_, "predict_proba"):
            return np.asarray(self.estimator_.predict_proba(points), dtype=np.float64)
        margins = self.estimator_.decision_function(points)
        if margins.ndim == 1:
            return np.column_stack([expit(-margins), expit(margins)])
        return softmax(margins, axis=1)


def _follows_pyod(fitted: Any) -> bool:
    """PyOD's scores rise with oddness and its flag is 1; scikit-learn's fall and its flag is -1."""
    return hasattr(fitted, "decision_scores_")
