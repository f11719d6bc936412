"""The shell that F-CBCT and its comparators share."""

from abc import abstractmethod
from typing import Any, ClassVar

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.base import AnomalyClassifier
from helpers.detectors.core.parameters import PositiveShare, Seed, estimator
from helpers.detectors.core.threads import one_thread
from helpers.detectors.fcbct.unit_space import MAX_CORRELATION, UnitSpace


@estimator
class UnitClassifier(AnomalyClassifier):
    """A classifier that works in a `UnitSpace`.

    A subclass implements `_fit_points` and `point_probabilities`.
    """

    _saved: ClassVar[tuple[str, ...]] = ("space_",)

    max_correlation: PositiveShare = MAX_CORRELATION
    normal_label: Any = 0
    random_state: Seed = 0

    @abstractmethod
    def _fit_points(self, points: FloatArray, codes: IntArray) -> None:
        """Fit to coordinates; `codes` are positions in `classes_`."""

    @abstractmethod
    def point_probabilities(self, points: FloatArray) -> FloatArray:
        """Return one column per class for rows that are already in unit coordinates."""

    @one_thread()
    def _fit_values(self, values: FloatArray, codes: IntArray) -> None:
        self.space_, points = UnitSpace.fit_transform(self.schema_, values, self.max_correlation)
        self._fit_points(points, codes)

    def _class_probabilities(self, values: FloatArray) -> FloatArray:
        return self.point_probabilities(self.space_.transform(values))
