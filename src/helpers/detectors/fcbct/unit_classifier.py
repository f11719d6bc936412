"""The shell that F-CBCT and its comparators share."""

from abc import abstractmethod
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.base import AnomalyClassifier
from helpers.detectors.core.parameters import Interval
from helpers.detectors.fcbct.unit_space import UnitSpace


class UnitClassifier(AnomalyClassifier):
    """A classifier that works in a `UnitSpace`.

    A subclass implements `_fit_points` and `point_probabilities`. Cross-validation calls
    `fit_points`, so that many methods share one fold's preprocessing.
    """

    _saved: ClassVar[tuple[str, ...]] = ("space_",)
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **AnomalyClassifier._parameter_constraints,
        "max_correlation": [Interval(Real, 0, 1, closed="right")],
        "random_state": [Interval(Integral, 0, None, closed="left"), None],
    }
    max_correlation: float

    @abstractmethod
    def _fit_points(self, points: FloatArray, codes: IntArray) -> None:
        """Fit to coordinates; `codes` are positions in `classes_`."""

    @abstractmethod
    def point_probabilities(self, points: FloatArray) -> FloatArray:
        """Return one column per class for rows that are already in unit coordinates."""

    def fit_points(self, points: FloatArray, labels: IntArray) -> Self:
        """Fit to rows that are already in unit coordinates, for `point_probabilities` alone."""
        self._validate_params()
        self.classes_, codes = np.unique(labels, return_inverse=True)
        self._fit_points(points, codes)
        return self

    def _fit_values(self, values: FloatArray, codes: IntArray) -> None:
        self.space_, points = UnitSpace.fit_transform(self.schema_, values, self.max_correlation)
        self._fit_points(points, codes)

    def _class_probabilities(self, values: FloatArray) -> FloatArray:
        return self.point_probabilities(self.space_.transform(values))
