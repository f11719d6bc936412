"""Give estimators from scikit-learn, PyOD or the reader the interface of the book's detectors."""

import inspect
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, clone
from sklearn.utils import ClassifierTags, Tags, get_tags

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.base import AnomalyClassifier, Detector, OutlierDetector
from helpers.detectors.core.encoding import Encoding

_PROBES = 100
_ANSWERS = ("predict", "predict_proba", "decision_function", "score_samples", "explain")


def innermost(estimator: Any) -> Any:
    """Return the estimator that gives the answers of a pipeline or of a parameter search."""
    if hasattr(estimator, "steps") and hasattr(estimator, "named_steps"):
        return innermost(estimator.steps[-1][1])
    if hasattr(estimator, "refit") and hasattr(estimator, "estimator"):
        return innermost(getattr(estimator, "best_estimator_", estimator.estimator))
    return estimator


def kind_of(estimator: Any) -> str | None:
    """Return scikit-learn's type of estimator. One with none is a classifier if it needs labels."""
    estimator = innermost(estimator)
    if isinstance(estimator, BaseEstimator) and (kind := get_tags(estimator).estimator_type):
        return str(kind)
    arguments = inspect.signature(estimator.fit).parameters.values()
    required = [a for a in arguments if a.default is a.empty and a.kind is a.POSITIONAL_OR_KEYWORD]
    return "classifier" if len(required) > 1 else None


class OutlierAdapter(Detector):
    """Run another library's outlier detector on standardised, one-hot columns.

    Parameters
    ----------
    estimator : estimator
        A PyOD detector, or one with scikit-learn's `score_samples` or `decision_function`, alone
        or in a pipeline or a search. It keeps its own threshold. Each distinct row is scored once.
        PyOD's ECOD and COPOD rank a row among those scored with it, here as anywhere.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit a copy of the estimator; `y` is ignored."""
        frame = self._learn_schema(X)
        values = self.schema_.values(frame)
        self.encoding_ = Encoding.fit(self.schema_, values, "standard")
        points = self.encoding_.transform(values)
        self.estimator_ = clone(self.estimator, safe=False)
        self.estimator_.fit(points)
        # PyOD's scores rise with oddness and its answers are 0 and 1; scikit-learn's fall, and -1.
        self.rising_ = hasattr(innermost(self.estimator_), "decision_scores_") or bool(
            np.any(np.equal(self.estimator_.predict(points[:_PROBES]), 0))
        )
        return self

    def _in_chunks(self, function: Any, values: FloatArray) -> NDArray[Any]:
        # In one piece, so that a method that looks across rows at least sees them all.
        return np.ravel(function(values))

    def _score_values(self, values: FloatArray) -> FloatArray:
        methods = ("decision_function", "score_samples")[:: 1 if self.rising_ else -1]
        method = next(name for name in methods if hasattr(self.estimator_, name))
        scores = getattr(self.estimator_, method)(self.encoding_.transform(values))
        return np.asarray(scores, float) * (1 if self.rising_ and method == methods[0] else -1)

    def is_anomaly(self, X: Any) -> BoolArray:
        """Return the estimator's own flags."""
        flags = self._per_row(
            lambda rows: self.estimator_.predict(self.encoding_.transform(rows)), X
        )
        return flags == (1 if self.rising_ else -1)

    def predict(self, X: Any) -> IntArray:
        """Return -1 for each anomaly and 1 for each other row."""
        return np.where(self.is_anomaly(X), -1, 1)


class DensityAdapter(OutlierDetector):
    """Run a model that scores rows but flags none, on standardised, one-hot columns.

    Parameters
    ----------
    estimator : estimator
        One whose `score_samples` or `decision_function` is higher for a more usual row, such as
        ``KernelDensity``, ``GaussianMixture`` or ``PCA``.
    contamination : float or None, default=0.01
        The share of held-out training rows above the threshold.
    """

    def __init__(self, estimator: Any, contamination: float | None = 0.01) -> None:
        self.estimator = estimator
        self.contamination = contamination

    def _needs_folds(self, rows: int) -> bool:
        return True  # A kernel density, for one, finds each training row next to itself.

    def _fit_points(self, points: FloatArray, counts: IntArray) -> None:
        self.estimator_ = clone(self.estimator, safe=False)
        self.estimator_.fit(points.repeat(counts, axis=0))

    def _score_points(self, points: FloatArray) -> FloatArray:
        score = getattr(self.estimator_, "score_samples", None) or self.estimator_.decision_function
        # A kernel with finite support gives a far row no density at all.
        return np.minimum(-np.ravel(score(points)).astype(np.float64), 1e300)


class ClassifierAdapter(AnomalyClassifier):
    """Run a classifier on standardised, one-hot columns.

    Parameters
    ----------
    estimator : classifier
        Alone, or in a pipeline or a search. It is fitted to the classes' positions in `classes_`.
        Its `predict` gives the flags, and its `predict_proba` or `decision_function` the scores.
    normal_label : object, default=0
        The class that means normal.
    """

    def __init__(self, estimator: Any, normal_label: Any = 0) -> None:
        self.estimator = estimator
        self.normal_label = normal_label

    def _fit_values(self, values: FloatArray, codes: IntArray) -> None:
        self.encoding_ = Encoding.fit(self.schema_, values, "standard")
        self.estimator_ = clone(self.estimator, safe=False)
        self.estimator_.fit(self.encoding_.transform(values), codes)

    def _codes(self, values: FloatArray) -> IntArray:
        return np.ravel(self.estimator_.predict(self.encoding_.transform(values))).astype(np.int64)

    def _class_probabilities(self, values: FloatArray) -> FloatArray:
        points = self.encoding_.transform(values)
        if hasattr(self.estimator_, "predict_proba"):
            return np.asarray(self.estimator_.predict_proba(points), dtype=np.float64)
        pairwise = getattr(innermost(self.estimator_), "decision_function_shape", "") == "ovo"
        if hasattr(self.estimator_, "decision_function"):
            margins = self.estimator_.decision_function(points)
            if margins.ndim == 1:
                return np.column_stack([expit(-margins), expit(margins)])
            if not pairwise:
                return softmax(margins, axis=1)
        return np.eye(len(self.classes_))[self._codes(values)]

    def _flag_values(self, values: FloatArray) -> BoolArray:
        return self._codes(values) != self._normal_code()

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the estimator's own class, which with a tuned threshold is not the likeliest."""
        codes = self._per_row(self._codes, X)
        return self.classes_[codes]


class PlainAdapter(BaseEstimator):
    """Make a scikit-learn estimator of any object with `fit`, `anomaly_score` and `is_anomaly`.

    The object gets the columns as they are, and its other attributes show through.

    Parameters
    ----------
    estimator : object
        It gets the labels only if its `fit` requires them.
    before : transformer, optional
        Applied to the rows first.
    random_state : int, optional
        Replaces the object's `random_state`, if it has one.
    """

    def __init__(self, estimator: Any, before: Any = None, random_state: int | None = None) -> None:
        self.estimator = estimator
        self.before = before
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit copies of the transformer and of the object."""
        labels = (y,) if kind_of(self.estimator) == "classifier" else ()
        self.before_ = None if self.before is None else clone(self.before)
        self.estimator_ = clone(self.estimator, safe=False)
        if self.random_state is not None and hasattr(self.estimator_, "random_state"):
            self.estimator_.random_state = self.random_state
        rows = X if self.before_ is None else _dense(self.before_.fit_transform(X, *labels))
        self.estimator_.fit(rows, *labels)
        return self

    def _answers(self, method: str, X: Any) -> Any:
        rows = X if self.before_ is None else _dense(self.before_.transform(X))
        return getattr(self.estimator_, method)(rows)

    def anomaly_score(self, X: Any) -> FloatArray:
        """Return one score per row; higher is more anomalous."""
        return np.ravel(self._answers("anomaly_score", X)).astype(np.float64)

    def is_anomaly(self, X: Any) -> BoolArray:
        """Return one flag per row."""
        return np.ravel(self._answers("is_anomaly", X)).astype(bool)

    def __getattr__(self, name: str) -> Any:
        state = vars(self)
        if name.startswith("_") or "estimator" not in state:
            raise AttributeError(name)
        found = getattr(state.get("estimator_", state["estimator"]), name)
        return (lambda X: self._answers(name, X)) if name in _ANSWERS else found

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if kind_of(self.estimator) == "classifier":
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags


def _dense(rows: Any) -> Any:
    return rows.toarray() if hasattr(rows, "toarray") else rows
