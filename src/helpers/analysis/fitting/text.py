"""How `detect` judges columns of text."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from helpers.analysis.columns.column import Column, Part, Role
from helpers.arrays import FloatArray, IntArray
from helpers.data.tables.categories import Kind
from helpers.detectors.base import OutlierDetector
from helpers.detectors.core.encoding import Scaling
from helpers.features.text import TextFeatures

_USUAL_SHARE = 0.97
_ODD_CHARACTERS, _ODD_MARKS = 10, 3
_FEW_NEW_VALUES = 5


def fit_text(
    features: pd.DataFrame, columns: Sequence[Column], detector: Any
) -> TextFeatures | None:
    """Fit the measures of text that a detector gets. More of them would dilute the surprise.

    Without labels, a category is measured too if a value's rarity says too little.
    """
    names = [column.name for column in columns if column.role is Role.TEXT]
    if isinstance(detector, SumOfSurprises):
        return TextFeatures(("surprise",), one_sided=False).fit(features[sorted(names)])
    if not is_classifier(detector):
        words = (
            c for c in columns if (c.role, c.kind, c.part) == (Role.CATEGORY, Kind.WORD, Part.WHAT)
        )
        names += [c.name for c in words if not c.chosen and _is_wordy(features[c.name])]
    return TextFeatures(("length", "surprise")).fit(features[sorted(names)]) if names else None


def with_text_measured(
    features: pd.DataFrame, text: TextFeatures | None, columns: Sequence[Column]
) -> pd.DataFrame:
    """Swap each column of text for its measures. A category that is measured stays as well."""
    if text is None:
        return features
    others = features.drop(columns=[column.name for column in columns if column.role is Role.TEXT])
    measures = text.transform(features[text.feature_names_in_])
    taken = {name: f"{name} (measured)" for name in measures if name in others}
    return pd.concat([others, measures.rename(columns=taken)], axis=1)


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
