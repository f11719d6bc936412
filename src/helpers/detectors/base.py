"""What all detectors share: raw mixed columns in, one score and one flag per row out.

Fitted attributes hold plain data only (numbers, text, NumPy arrays, and tuples or frozen
dataclasses of those), so that a model can be saved without pickle or library internals.
"""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from numbers import Real
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, OutlierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.core.distinct import DistinctRows, distinct_rows
from helpers.detectors.core.encoding import Encoding, Scaling, most_coordinates
from helpers.detectors.core.folds import Folds
from helpers.detectors.core.parameters import Interval, estimator
from helpers.detectors.core.range_check import RangeCheck
from helpers.detectors.core.range_fitting import fit_range_check
from helpers.detectors.core.schema import Schema, as_frame
from helpers.detectors.core.threads import one_thread
from helpers.detectors.core.threshold import Threshold, threshold_for_share

ALERT_SHARES = Interval(Real, 0, 0.5, closed="right")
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
    return np.concatenate(
        [function(chunk) for chunk in np.array_split(rows, -(-len(rows) // step))]
    )


class Detector(BaseEstimator, ABC):
    """An estimator with `anomaly_score` and `is_anomaly` that takes raw mixed columns.

    `_saved` names what scoring reads, be it a fitted attribute or a parameter. A model file holds
    those of a class and of its ancestors, and records the other parameters as provenance only.

    A subclass that has a `guard` parameter, and has it on, learns without the few far-out training
    rows, and scores any glaring row above the others: see `is_glaring`.

    Attributes
    ----------
    alert_threshold_ : Threshold or None
        Rows that score above its `value` are flagged. A classifier needs none.
    n_far_out_ : int
        The number of training rows that the range check kept the method from learning.
    """

    decision_threshold: ClassVar[float] = 0.5
    """The score above which a method with a decision of its own calls a row anomalous."""

    _saved: ClassVar[tuple[str, ...]] = (
        *("schema_", "n_features_in_", "feature_names_in_"),
        *("range_check_", "alert_threshold_"),
    )
    _parameter_constraints: ClassVar[dict[str, Any]] = {"guard": ["boolean"]}
    schema_: Schema
    guard: bool = False
    range_check_: RangeCheck | None = None
    alert_threshold_: Threshold | None = None

    @abstractmethod
    def _score_values(self, values: FloatArray) -> FloatArray:
        """Return the method's own score for each row of `Schema.values`."""

    def anomaly_score(self, X: Any) -> FloatArray:
        """Return one score per row; higher is more anomalous."""
        return self._per_row(self._lifted_scores, X)

    @abstractmethod
    def is_anomaly(self, X: Any) -> BoolArray:
        """Return one flag per row."""

    def range_excess(self, X: Any) -> FloatArray:
        """Return 0 for each ordinary row, and for a glaring one at least 1: more, the wilder."""
        return self._excess(self._read(X))

    def is_glaring(self, X: Any) -> BoolArray:
        """Return whether each row has a cell that is glaring on its own; never, without a guard.

        That is a number at least three times farther from the training median than any ordinary
        training row's; a new category in a column that seldom had one; or a cell that is empty,
        filled or infinite where next to none was.
        """
        return self.range_excess(X) > 0

    def set_threshold(
        self, rate: float | None, scores: FloatArray, excess: FloatArray, *, false_alarms: bool
    ) -> None:
        """Flag `rate` of the rows that have these scores; see `Threshold`."""
        threshold = Threshold(self.decision_threshold, None, scores, excess, false_alarms)
        self.alert_threshold_ = threshold.at_rate(rate) if rate else threshold

    def n_folds(self, rows: int) -> int:
        """Return into how many folds to deal so many training rows."""
        return _FOLDS

    def scores_as_new(self, fold: Self, X: Any) -> FloatArray:
        """Return the scores of training rows by a `fold` that lacks them, on this fit's scale.

        A fold's fit may settle on another scale, as a mixture does. To be new makes no row milder,
        so no score is left below this fit's of the same rank.
        """
        scores, ordinary = fold.anomaly_score(X), np.flatnonzero(~fold.is_glaring(X))
        own = self.anomaly_score(X)[ordinary][~self.is_glaring(X)[ordinary]]
        ranked = ordinary[np.argsort(scores[ordinary])][len(ordinary) - len(own) :]
        scores[ranked] = np.maximum(scores[ranked], np.sort(own))
        return scores

    def _excess(self, values: FloatArray) -> FloatArray:
        return self.range_check_.excess(values) if self.range_check_ else np.zeros(len(values))

    def _lifted_scores(self, values: FloatArray) -> FloatArray:
        scores, check = self._score_values(values), self.range_check_
        return check.lift(scores, check.excess(values)) if check else scores

    def _learn_schema(self, X: Any) -> pd.DataFrame:
        """Check the parameters, forget any earlier fit, and return the rows."""
        self._validate_params()
        frame = as_frame(self, X, reset=True)
        self.schema_ = Schema.of(frame)
        self.range_check_, self.alert_threshold_, self.n_far_out_ = None, None, 0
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
        tags.input_tags.sparse = True
        tags.input_tags.string = True
        return tags


class OutlierDetector(OutlierMixin, Detector):
    """A detector that learns without labels, from distinct encoded rows and their counts.

    A subclass has a `contamination` parameter and implements `_fit_points` and `_score_points`.
    One that needs the rows' order, or its own coordinates, writes `_fit_distinct` for the first,
    and `_score_values` for the second.

    Attributes
    ----------
    threshold_ : float
        Rows that score above it are anomalies. It lies between two distinct training scores.
        A method fits a short, wide table better than it will fit new rows, so there a guarded
        detector takes the scores from held-out folds. ``contamination=None`` fits no folds, and
        puts the threshold above the ordinary training rows (at most 20,000 of them, under a guard).
    """

    _saved: ClassVar[tuple[str, ...]] = ("encoding_",)
    _parameter_constraints: ClassVar[dict[str, Any]] = {"contamination": [ALERT_SHARES, None]}
    _scaling: ClassVar[Scaling] = "standard"
    contamination: float | None
    alert_threshold_: Threshold

    def _fit_points(self, points: FloatArray, counts: IntArray) -> None:
        """Fit as if each point were repeated `counts` times."""
        raise NotImplementedError(f"{type(self).__name__} lacks _fit_points.")

    def _score_points(self, points: FloatArray) -> FloatArray:
        """Score each point on its own."""
        raise NotImplementedError(f"{type(self).__name__} lacks _score_points.")

    @one_thread()
    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn what is usual in `X`; `y` is ignored."""
        frame = self._learn_schema(X)
        values = self.schema_.values(frame)
        distinct = distinct_rows(values)
        share = float(self.contamination) if isinstance(self.contamination, Real) else None
        if self.guard:
            self._fit_guarded(values, distinct, share)
        else:
            self._fit_distinct(distinct)
            scores = self._in_chunks(self._score_values, distinct.rows)
            value = self._own_threshold(scores)
            value = threshold_for_share(scores, share, distinct.counts) if share else value
            self.alert_threshold_ = Threshold(value, share)
        if share and len(frame) >= 4 * _FOLDS and self._needs_folds(len(frame)):
            # The whole fit has given any warnings, and settings may need more rows than a fold has.
            with warnings.catch_warnings(action="ignore"), suppress(ValueError):
                folds = Folds(self, self.schema_.frame(values, frame.columns))
                held_out = folds.held_out_scores(_HELD_OUT_ALERTS / share)
                self.set_threshold(share, *held_out, false_alarms=True)
        return self

    def _fit_guarded(self, values: FloatArray, distinct: DistinctRows, share: float | None) -> None:
        check, far_out, excess = fit_range_check(self.schema_, values)
        self.n_far_out_ = int(far_out.sum())
        self._fit_distinct(distinct.where(np.bincount(distinct.inverse, ~far_out) > 0))
        if share:
            scores = self._in_chunks(self._score_values, distinct.rows)[distinct.inverse]
            self.range_check_ = check = check.spanning(scores[~far_out])
            unplaced = Threshold(np.inf, None, check.lift(scores, excess), excess, True)
            self.alert_threshold_ = unplaced.below_glaring(share)
        else:
            spaced = np.flatnonzero(~far_out)[:: 1 + len(values) // _ROWS_FOR_SPAN]
            scores = self._in_chunks(self._score_values, values[spaced])
            self.alert_threshold_ = Threshold(self._own_threshold(scores))
            self.range_check_ = check.spanning(scores).above(self.threshold_)

    def set_threshold(
        self, rate: float | None, scores: FloatArray, excess: FloatArray, *, false_alarms: bool
    ) -> None:
        """Flag `rate` of the rows that have these scores, and any glaring row."""
        super().set_threshold(rate, scores, excess, false_alarms=false_alarms)
        # Held-out rows may score above all training rows, and so above a glaring one.
        if false_alarms and self.range_check_ and (excess == 0).any():
            self.range_check_ = self.range_check_.above(scores[excess == 0].max())

    def _own_threshold(self, scores: FloatArray) -> float:
        """Return the threshold to use when no share of alerts is asked for."""
        return threshold_for_share(scores.max(keepdims=True), 0)

    def _needs_folds(self, rows: int) -> bool:
        """Whether so many training rows may score lower than new ones."""
        width = most_coordinates(self.schema_)
        # With more rows than this, even a full covariance matrix is learnt well enough.
        return self.guard and rows < min(100 * width + 5 * width**2, 50_000)

    def _fit_distinct(self, distinct: DistinctRows) -> None:
        """Learn the encoding and the model from distinct rows of `Schema.values`."""
        self._fit_points(self._fit_encoding(distinct), distinct.counts)

    def _fit_encoding(self, distinct: DistinctRows) -> FloatArray:
        """Learn the encoding, and return the rows' points."""
        self.encoding_ = Encoding.fit(self.schema_, distinct.rows, self._scaling, distinct.counts)
        return self.encoding_.transform(distinct.rows)

    def _score_values(self, values: FloatArray) -> FloatArray:
        return self._score_points(self.encoding_.transform(values))

    @one_thread()
    def anomaly_score(self, X: Any) -> FloatArray:
        """Return one score per row; higher is more anomalous."""
        return super().anomaly_score(X)

    def is_anomaly(self, X: Any) -> BoolArray:
        """Return whether each row scores above the threshold fixed at fit."""
        return self.anomaly_score(X) > self.threshold_

    @property
    def threshold_(self) -> float:
        """Rows that score above it are anomalies."""
        return self.alert_threshold_.value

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


@estimator
class GuardedDetector(OutlierDetector):
    """An outlier detector with the three parameters that the book's own have in common."""

    contamination: Annotated[float, ALERT_SHARES] | None = 0.01
    guard: bool = True
    random_state: Annotated[Any, "random_state"] = 42


class AnomalyClassifier(ClassifierMixin, Detector):
    """A detector that learns from labels, one of which, `normal_label`, means normal.

    A subclass implements `_fit_values` and `_class_probabilities`. One that can tell when a row
    is unlike all training rows also overrides `_score_values` and `_flag_values`.
    """

    _saved: ClassVar[tuple[str, ...]] = ("classes_", "normal_label")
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

    def _is_normal(self) -> BoolArray:
        return np.array([name == self.normal_label for name in self.classes_.tolist()])

    def _normal_code(self) -> int:
        # Checked on use, not in fit: as a plain classifier the model needs no normal class.
        classes = self.classes_.tolist()
        if self.normal_label not in classes:
            raise ValueError(
                f"normal_label={self.normal_label!r} is not among the training classes "
                f"{classes}. Set it to the class that means normal."
            )
        return classes.index(self.normal_label)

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
        frame = self._learn_schema(X)
        values, codes = self.schema_.values(frame), self._learn_classes(y, frame)
        if self.guard:
            self.range_check_, far_out, _ = fit_range_check(self.schema_, values)
            # An attack may well lie far out, and a class needs its rows.
            normal = self._is_normal()[codes]
            if (left_out := far_out & normal).any() and (normal & ~far_out).any():
                self.n_far_out_ = int(left_out.sum())
                values, codes = (
                    values.T.compress(~left_out, axis=1).T,
                    codes[~left_out],
                )  # By column.
        self._fit_values(values, codes)
        return self

    def predict_proba(self, X: Any) -> FloatArray:
        """Return each row's share in each of `classes_`."""
        return self._per_row(self._class_probabilities, X)

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's likeliest training class."""
        codes = self.predict_proba(X).argmax(axis=1)
        return self.classes_[codes]

    def is_anomaly(self, X: Any) -> BoolArray:
        """Return whether each row is in a class other than normal, or unlike all training rows."""
        if self.alert_threshold_ is not None:
            return self.anomaly_score(X) > self.alert_threshold_.value
        return self._per_row(lambda rows: self._flag_values(rows) | (self._excess(rows) > 0), X)
