"""F-CBCT's preprocessing: impute, scale to [0, 1], and drop near-duplicate coordinates."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.utils import gen_batches

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.core.encoding import Encoding
from helpers.detectors.core.schema import Schema

MAX_CORRELATION = 0.98
_BLOCK_ROWS = 4096


@dataclass(frozen=True)
class UnitSpace:
    """The coordinates in which rows are clustered.

    Constant and near-duplicate coordinates are dropped. So that a wild value in one of them
    cannot pass unseen, a last coordinate holds how far they lie outside their training range.
    It is zero for every training row.
    """

    encoding: Encoding
    kept: BoolArray
    lower: FloatArray
    upper: FloatArray

    @classmethod
    def fit_transform(
        cls,
        schema: Schema,
        values: FloatArray,
        max_correlation: float = MAX_CORRELATION,
        counts: IntArray | None = None,
    ) -> tuple[Self, FloatArray]:
        """Learn from `values`, each repeated `counts` times, and return their coordinates too."""
        encoding = Encoding.fit(schema, values, "minmax", counts)
        # One table serves for both steps, block by block, since copying a large one is slow.
        table = np.empty((len(values), len(encoding.origins) + 1))
        points = table[:, :-1]
        for rows in gen_batches(len(values), _BLOCK_ROWS):
            points[rows] = encoding.transform(values[rows])
        lower, upper = points.min(axis=0), points.max(axis=0)
        kept = _independent(points, upper > lower, max_correlation, counts)
        space = cls(encoding, kept, lower[~kept], upper[~kept])
        reduced = table[:, : kept.sum() + 1]
        for rows in gen_batches(len(values), _BLOCK_ROWS):
            reduced[rows, :-1] = points[rows].compress(kept, axis=1)
        reduced[:, -1] = 0
        return space, reduced

    def transform(self, values: FloatArray) -> FloatArray:
        """Return the coordinates of each row."""
        points = self.encoding.transform(values)
        dropped = points.compress(~self.kept, axis=1)
        outside = np.linalg.norm(dropped - dropped.clip(self.lower, self.upper), axis=1)
        return np.column_stack([points.compress(self.kept, axis=1), outside])


def _independent(
    points: FloatArray, varying: BoolArray, max_correlation: float, counts: IntArray | None
) -> BoolArray:
    """Keep each varying coordinate unless it is too like an earlier one that was kept."""
    weights = np.ones(len(points)) if counts is None else counts
    mean, products = weights @ points / weights.sum(), np.zeros((points.shape[1],) * 2)
    for rows in gen_batches(len(points), _BLOCK_ROWS):
        centred = (points[rows] - mean) * np.sqrt(weights[rows, None])
        products += centred.T @ centred
    norms = np.sqrt(products.diagonal())
    alike = np.abs(products) > (max_correlation + 1e-12) * np.outer(norms, norms)
    kept = varying.copy()
    for coordinate in range(len(kept)):
        if kept[coordinate]:
            kept[coordinate + 1 :] &= ~alike[coordinate, coordinate + 1 :]
    return kept
