"""What all detectors share: raw mixed columns in, one score and one flag per row out.

Fitted attributes hold plain data only (numbers, text, NumPy arrays, and tuples or frozen
dataclasses of those), so that a model can be saved without pickle or library internals.
"""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, OutlierMixin, clone
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.core.distinct import DistinctRows, distinct_rows
from helpers.detectors.core.encoding import Encoding, Scaling, most_coordinates
from helpers.detectors.core.guard import Guard
from helpers.detectors.core.parameters import Interval
from helpers.detectors.core.schema import Schema, as_frame
from helpers.detectors.core.survey import survey
from helpers.detectors.core.threshold import threshold_below_glare, threshold_for_share

CHUNK_BYTES = 2**23
_LEAST_WIDTH = 64  # Most scorers work on more numbers than a narrow row holds.
_ROWS_FOR_SPAN = 20_000
_FOLDS = 5
_HELD_OUT_ALERTS = 20  # Folds are fitted until their rows hold about this many alerts.


def in_chunks(
    function: Callable[[FloatArray], NDArray[Any]], rows: FloatArray, width: int = 0
) -> NDArray[Any]:
    """Apply a row-wise function to about `CHUNK_BYTES` at a time.

    `width` is how many numbers the function makes of each row, if that is more than it holds.
    """
    step = max(1, CHUNK_BYTES // (8 * max(width, rows.shape[1], _LEAST_WIDTH)))
    return np.concatenate([function(rows[at : at + step]) for at in range(0, len(rows), step)])


class Detector(BaseEstimator, ABC):
    """An estimator with `anomaly_score` and `is_anomaly` that takes raw mixed columns.

    `_saved` names what scoring reads, be it a fitted attribute or a parameter. A model file holds
    those of a class and of its ancestors, and records the other parameters as provenance only.

    A subclass that has a `guard` parameter, and has it on, learns without the few far-out training
    rows, and scores any glaring row above the others: see `is_glaring`.

    Attributes
    ----------
    n_far_out_ : int
        The number of training rows that the guard kept the method from learning.
    """

    _saved: ClassVar[tuple[str, ...]] = ("schema_", "n_features_in_", "feature_names_in_", "guard_")
    _parameter_constraints: ClassVar[dict[str, Any]] = {"guard": ["boolean"]}
    schema_: Schema
    guard: bool = False
    guard_: Guard | None = None

    @abstractmethod
    def anomaly_score(self, X: Any) -> FloatArray:
        """Return one score per row; higher is more anomalous."""

    @abstractmethod
    def is_anomaly(self, X: Any) -> BoolArray:
        """Return one flag per row."""

    def glare(self, X: Any) -> FloatArray:
        """Return 0 for each ordinary row, and for a glaring one at least 1: more, the wilder."""
        return self._glare(self._read(X))

    def is_glaring(self, X: Any) -> BoolArray:
        """Return whether each row has a cell that is glaring on its own; never, without a guard.

        That is a number at least three times farther from the training median than any ordinary
        training row's; a new category in a column that seldom had one; or a cell that is empty,
        filled or infinite where next to none was.
        """
        return self.glare(X) > 0

    def keep_glaring_above(self, score: float) -> None:
        """Make glaring rows outrank `score` too, such as a threshold set on held-out rows."""
        if self.guard_:
            self.guard_ = self.guard_.above(float(score))

    def _glare(self, values: FloatArray) -> FloatArray:
        return self.guard_.glare(values) if self.guard_ else np.zeros(len(values))

    def _lifted(self, scores: FloatArray, values: FloatArray) -> FloatArray:
        return self.guard_.lift(scores, self.guard_.glare(values)) if self.guard_ else scores

    def _read_training(self, X: Any) -> FloatArray:
        """Learn the schema, and return the rows as `Schema.values`."""
        frame = self._learn_schema(X)
        return self.schema_.values(frame)

    def _learn_schema(self, X: Any) -> pd.DataFrame:
        """Check the parameters, forget any earlier fit's guard, and return the rows."""
        self._validate_params()
        frame = as_frame(self, X, reset=True)
        self.schema_ = Schema.of(frame)
        self.guard_, self.n_far_out_ = None, 0
        return frame

    def _read(self, X: Any) -> FloatArray:
        check_is_fitted(self)
        return self.schema_.values(as_frame(self, X, reset=False))

    def _per_row(self, function: Callable[[FloatArray], NDArray[Any]], X: Any) -> NDArray[Any]:
        """Apply a function of `Schema.values` once to each distinct row of `X`."""
        distinct = distinct_rows(self._read(X))
        return self._in_chunks(function, distinct.rows)[distinct.inverse]

    def _in_chunks(
        self, function: Callable[[FloatArray], NDArray[Any]], values: FloatArray
    ) -> NDArray[Any]:
        return in_chunks(function, values, most_coordinates(self.schema_))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags


class OutlierDetector(OutlierMixin, Detector):
    """A detector that learns without labels, from distinct encoded rows and their counts.

    A subclass has a `contamination` parameter and implements `_fit_points` and `_score_points`.

    Attributes
    ----------
    threshold_ : float
        Rows that score above it are anomalies. It lies between two distinct training scores.
        A method fits a short, wide table better than it will fit new rows, so there a guarded
        detector takes the scores from held-out folds. ``contamination=None`` fits no folds, and
        puts the threshold above the ordinary training rows (at most 20,000 of them, under a guard).
    """

    _saved: ClassVar[tuple[str, ...]] = ("encoding_", "threshold_")
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **Detector._parameter_constraints,
        "contamination": [Interval(Real, 0, 0.5, closed="right"), None],
    }
    _scaling: ClassVar[Scaling] = "standard"
    contamination: float | None

    @abstractmethod
    def _fit_points(self, points: FloatArray, counts: IntArray) -> None:
        """Fit as if each point were repeated `counts` times."""

    @abstractmethod
    def _score_points(self, points: FloatArray) -> FloatArray:
        """Score each point on its own."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn what is usual in `X`; `y` is ignored."""
        values = self._read_training(X)
        distinct = distinct_rows(values)
        if self.guard:
            self._fit_guarded(values, distinct)
        else:
            self._fit_distinct(distinct)
            scores = self._in_chunks(self._score_values, distinct.rows)
            self.threshold_ = self._fit_threshold(scores, distinct.counts)
        return self

    def _fit_guarded(self, values: FloatArray, distinct: DistinctRows) -> None:
        guard, far_out, glare = survey(self.schema_, values)
        self.n_far_out_ = int(far_out.sum())
        self._fit_distinct(distinct.where(np.bincount(distinct.inverse, ~far_out) > 0))
        if not isinstance(share := self.contamination, Real):
            spaced = np.flatnonzero(~far_out)[:: 1 + len(values) // _ROWS_FOR_SPAN]
            scores = self._in_chunks(self._score_values, values[spaced])
            self.threshold_ = self._fit_threshold(scores, np.ones(len(scores), dtype=np.int64))
            self.guard_ = guard.spanning(scores).above(self.threshold_)
            return
        scores = self._in_chunks(self._score_values, distinct.rows)[distinct.inverse]
        ordinary = scores[~far_out]
        self.guard_ = guard.spanning(ordinary)
        if self._needs_folds(len(values)):
            scores[~far_out] = self._held_out_scores(values[~far_out], ordinary, share)
            self.keep_glaring_above(scores[~far_out].max())
        self.threshold_ = threshold_below_glare(self.guard_.lift(scores, glare), glare, share)

    def _needs_folds(self, rows: int) -> bool:
        """Whether so many training rows may score lower than new ones."""
        width = most_coordinates(self.schema_)
        # With more rows than this, even a full covariance matrix is learnt well enough.
        return rows < min(100 * width + 5 * width**2, 50_000)

    def _held_out_scores(self, values: FloatArray, scores: FloatArray, share: float) -> FloatArray:
        """Raise each training row's score to the score of the same rank among held-out rows."""
        if len(values) < 4 * _FOLDS:
            return scores
        # Dealt in order of score, the folds are alike, and owe nothing to the rows' order.
        order = np.argsort(scores, kind="stable")
        rows, held = values[order], []
        for fold in range(min(_FOLDS, int(np.ceil(_FOLDS * _HELD_OUT_ALERTS / share / len(rows))))):
            copy, out = clone(self), np.arange(len(rows)) % _FOLDS == fold
            copy.schema_ = self.schema_
            try:
                with warnings.catch_warnings(action="ignore"):  # The whole fit gave them already.
                    copy._fit_distinct(distinct_rows(rows[~out]))
            except ValueError:  # The settings need more rows than a fold has.
                return scores
            held.append(copy._in_chunks(copy._score_values, rows[out]))
        ranks = np.linspace(0, 1, len(rows))
        raised = np.empty(len(rows))
        raised[order] = np.quantile(np.concatenate(held), ranks, method="nearest")
        return np.maximum(scores, raised)

    def _fit_distinct(self, distinct: DistinctRows) -> None:
        """Learn the encoding and the model from distinct rows of `Schema.values`."""
        self._fit_points(self._fit_encoding(distinct), distinct.counts)

    def _fit_encoding(self, distinct: DistinctRows) -> FloatArray:
        """Learn the encoding, and return the rows' points."""
        self.encoding_ = Encoding.fit(self.schema_, distinct.rows, self._scaling, distinct.counts)
        return self.encoding_.transform(distinct.rows)

    def _fit_threshold(self, scores: FloatArray, counts: IntArray) -> float:
        if self.contamination is None:
            return threshold_for_share(scores.max(keepdims=True), 0)
        return threshold_for_share(scores, self.contamination, counts)

    def _score_values(self, values: FloatArray) -> FloatArray:
        return self._score_points(self.encoding_.transform(values))

    def anomaly_score(self, X: Any) -> FloatArray:
        """Return one score per row; higher is more anomalous."""
        return self._per_row(lambda rows: self._lifted(self._score_values(rows), rows), X)

    def is_anomaly(self, X: Any) -> BoolArray:
        """Return whether each row scores above the threshold fixed at fit."""
        return self.anomaly_score(X) > self.threshold_

    @property
    def offset_(self) -> float:
        """The threshold on the scale of `score_samples`."""
        return -self.threshold_

    def score_samples(self, X: Any) -> FloatArray:
        """Return the score with scikit-learn's sign: lower is more anomalous."""
        return -self.anomaly_score(X)

    def decision_function(self, X: Any) -> FloatArray:
        """Return a value that is negative for anomalies."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> IntArray:
        """Return -1 for each anomaly and 1 for each other row."""
        return np.where(self.is_anomaly(X), -1, 1)


class AnomalyClassifier(ClassifierMixin, Detector):
    """A detector that learns from labels, one of which, `normal_label`, means normal.

    A subclass implements `_fit_values` and `_class_probabilities`. One that can tell when a row
    is unlike all training rows also overrides `_score_values` and `_flag_values`.
    """

    _saved: ClassVar[tuple[str, ...]] = ("classes_", "normal_label")
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **Detector._parameter_constraints,
        "normal_label": "no_validation",
    }
    normal_label: Any

    @abstractmethod
    def _fit_values(self, values: FloatArray, codes: IntArray) -> None:
        """Fit to `Schema.values`; `codes` are positions in `classes_`."""

    @abstractmethod
    def _class_probabilities(self, values: FloatArray) -> FloatArray:
        """Return one column per class, each row summing to one."""

    def _score_values(self, values: FloatArray) -> FloatArray:
        return 1 - self._class_probabilities(values)[:, self._normal_code()]

    def _flag_values(self, values: FloatArray) -> BoolArray:
        return self._class_probabilities(values).argmax(axis=1) != self._normal_code()

    def _normal_code(self) -> int:
        # Checked on use, not in fit: as a plain classifier the model needs no normal class.
        classes = self.classes_.tolist()
        if self.normal_label not in classes:
            raise ValueError(
                f"normal_label={self.normal_label!r} is not among the training classes "
                f"{classes}. Set it to the class that means normal."
            )
        return classes.index(self.normal_label)

    def _read_labelled(self, X: Any, y: Any) -> tuple[FloatArray, IntArray]:
        """Learn the schema and `classes_`, and return the rows' values and class codes."""
        values = self._read_training(X)
        return values, self._learn_classes(y, values)

    def _learn_classes(self, y: Any, rows: Any) -> IntArray:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        labels = column_or_1d(y, warn=True)
        check_consistent_length(rows, labels)
        if labels.dtype.kind == "f" and not np.isfinite(labels).all():
            raise ValueError("Input y contains NaN or infinity: every training row needs a label.")
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        return codes

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the classes `y` of the rows `X`."""
        values, codes = self._read_labelled(X, y)
        if self.guard:
            self.guard_, far_out, _ = survey(self.schema_, values)
            # An attack may well lie far out, and a class needs its rows.
            normal = np.array([name == self.normal_label for name in self.classes_.tolist()])[codes]
            if (left_out := far_out & normal).any() and (normal & ~far_out).any():
                self.n_far_out_ = int(left_out.sum())
                values, codes = values[~left_out], codes[~left_out]
        self._fit_values(values, codes)
        return self

    def predict_proba(self, X: Any) -> FloatArray:
        """Return each row's share in each of `classes_`."""
        return self._per_row(self._class_probabilities, X)

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's likeliest training class."""
        codes = self.predict_proba(X).argmax(axis=1)
        return self.classes_[codes]

    def anomaly_score(self, X: Any) -> FloatArray:
        """Return one score per row; higher is more anomalous."""
        return self._per_row(lambda rows: self._lifted(self._score_values(rows), rows), X)

    def is_anomaly(self, X: Any) -> BoolArray:
        """Return whether each row is in a class other than normal, or unlike all training rows."""
        return self._per_row(lambda rows: self._flag_values(rows) | (self._glare(rows) > 0), X)
