"""How `detect` judges columns of text."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import pandas as pd

from helpers.analysis.columns.roles import Column
from helpers.arrays import FloatArray, IntArray
from helpers.detectors.base import OutlierDetector
from helpers.detectors.core.encoding import Scaling
from helpers.features.text import TextFeatures

_USUAL_SHARE = 0.97
_ODD_CHARACTERS, _ODD_MARKS = 10, 3
_FEW_NEW_VALUES = 5


def wordy_categories(features: pd.DataFrame, columns: Sequence[Column]) -> list[str]:
    """Return the categories in which a value's rarity says too little, so its text must count."""
    words = (c for c in columns if c.role == "category" and c.kind == "word" and not c.identity)
    return [c.name for c in words if c.why != "--categorical" and _is_wordy(features[c.name])]


def _is_wordy(column: pd.Series) -> bool:
    """Whether a few values are far longer or more punctuated, or new paths are commonplace."""
    rows = column[column != ""].value_counts().loc[lambda counts: counts > 0]
    if rows.empty:
        return False
    texts = rows.index.astype("str")
    shapes = np.column_stack([texts.str.len(), texts.str.count(r"[ -+/:-@\[-^`{-~]")])
    length, marks = np.quantile(shapes, _USUAL_SHARE, axis=0, weights=rows, method="inverted_cdf")
    odd = (shapes[:, 0] > 2 * length + _ODD_CHARACTERS) | (shapes[:, 1] >= marks + _ODD_MARKS)
    return bool(
        (odd & (shapes[:, 1] > 0)).any() or (shapes[rows == 1, 1] > 0).sum() > _FEW_NEW_VALUES
    )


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
