"""The shell that F-CBCT and its comparators share."""

from abc import abstractmethod
from numbers import Integral, Real
from typing import Any, ClassVar

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.base import AnomalyClassifier
from helpers.detectors.core.parameters import Interval
from helpers.detectors.fcbct.unit_space import UnitSpace


class UnitClassifier(AnomalyClassifier):
    """A classifier that works in a `UnitSpace`.

    A subclass implements `_fit_points` and `point_probabilities`.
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

    def _fit_values(self, values: FloatArray, codes: IntArray) -> None:
        self.space_, points = UnitSpace.fit_transform(self.schema_, values, self.max_correlation)
        self._fit_points(points, codes)

    def _class_probabilities(self, values: FloatArray) -> FloatArray:
        return self.point_probabilities(self.space_.transform(values))
