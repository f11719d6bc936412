"""The ensemble of format version 2: two distances to a neighbour, and the columns' tails."""

from typing import Any

import numpy as np

from helpers.analysis.archive.version_1 import Retired
from helpers.arrays import FloatArray, IntArray
from helpers.detectors.base import OutlierDetector, in_chunks


class SecondEnsemble(Retired, OutlierDetector):
    """A weighted sum of a plain distance, a whitened one and, among floods, the tails' surprise."""

    _saved = ("gaps_", "grid_", "landmarks_", "tails_", "weights_")
    gaps_: IntArray
    grid_: dict[str, Any]
    landmarks_: dict[str, Any]
    tails_: dict[str, FloatArray] | None
    weights_: FloatArray

    def _score_values(self, values: FloatArray) -> FloatArray:
        points = np.hstack([self.encoding_.transform(values), np.isnan(values[:, self.gaps_])])
        grid, squashed = self.grid_, self.grid_["squashed"]
        points[:, squashed] = np.arcsinh((points[:, squashed] - grid["median"]) / grid["knee"])
        points = (points - grid["low"]) / grid["step"]
        distances = in_chunks(self._distances, points, len(self.landmarks_["cells"]))
        surprise = np.zeros(len(points))
        if self.tails_:
            table = self.tails_["surprises"]
            slots = (points + 1.5).clip(0, table.shape[1] - 1).astype(np.int64)
            surprise = table[np.arange(len(table)), slots].sum(axis=1)
        return (np.column_stack([distances, surprise]) * self.weights_).sum(axis=1)

    def _distances(self, points: FloatArray) -> FloatArray:
        """Average the distances to the neighbour of a rank and to the one before, both ways."""
        cells, rank = self.landmarks_["cells"].astype(np.float64), self.landmarks_["rank"]
        discount = self.landmarks_["discount"]
        plain = _squares(points, cells)
        both = np.stack([plain, plain - _squares(points @ discount, cells @ discount)])
        if len(cells) > rank:  # One row in a point's own cell is passed over.
            nearest = plain.argmin(axis=1)
            own = (cells[nearest] == np.rint(points)).all(axis=1)
            both[:, own, nearest[own]] = np.inf
        both.partition(rank - 1, axis=2)
        two = np.stack([both[..., : max(1, rank - 1)].max(axis=2), both[..., rank - 1]])
        return np.sqrt(two.clip(0) + 1).mean(axis=0).T


def _squares(points: FloatArray, others: FloatArray) -> FloatArray:
    return points @ (-2 * others.T) + (others**2).sum(axis=1) + (points**2).sum(axis=1)[:, None]
