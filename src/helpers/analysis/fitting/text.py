"""How `detect` judges columns of text."""

from typing import ClassVar

import numpy as np
import pandas as pd

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.base import OutlierDetector
from helpers.detectors.core.encoding import Scaling
from helpers.features.text import TextFeatures


def measure_text(texts: pd.DataFrame, *, alone: bool) -> TextFeatures:
    """Fit the measures of text that a detector gets. More of them would dilute the surprise."""
    if alone:
        return TextFeatures(("surprise",), one_sided=False).fit(texts)
    return TextFeatures(("length", "surprise")).fit(texts)


class SumOfSurprises(OutlierDetector):
    """Scores a table that holds nothing but text, whose surprise is already a score.

    A distance between rows would only blur it, and would flag the plainest names too.
    """

    _scaling: ClassVar[Scaling] = "none"

    def __init__(self, contamination: float | None = 0.01) -> None:
        self.contamination = contamination

    def _fit_points(self, points: FloatArray, counts: IntArray) -> None:
        """There is nothing left to learn."""

    def _score_points(self, points: FloatArray) -> FloatArray:
        return np.asarray(points.sum(axis=1))
