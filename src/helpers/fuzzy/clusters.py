"""Fuzzy clusters: a membership shape around each centroid, as wide as that cluster's rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.fuzzy.shapes import UNIT_PARAMETERS, horizon, membership

SPREADS_PER_WIDTH = 2.0
"""Membership falls to one half at this many root-mean-square distances from the centroid."""

LEAST_RELATIVE_SPREAD = 0.25
"""No cluster is tighter than this share of the pooled spread, even if its rows are identical."""

LEAST_SPREAD = 1e-9

NEAREST_WEIGHT = 1e-12
"""Added for the nearest centroid, so that a row outside every shape still has weights."""

_MARGIN = 1.25  # A new row may lie a little beyond the farthest training row and be ordinary.


@dataclass(frozen=True)
class FuzzyClusters:
    """Centroids, and for each the distance at which membership is one half.

    The last three fields hold the constants that scoring needs, so that a saved model has them.
    """

    centroids: FloatArray
    widths: FloatArray
    shape: str
    fuzzifier: float
    shape_parameters: tuple[float, ...]
    horizon: float
    nearest_weight: float

    @classmethod
    def around(
        cls,
        centroids: FloatArray,
        points: FloatArray,
        shape: str,
        fuzzifier: float,
        counts: IntArray | None = None,
    ) -> Self:
        """Size each cluster by the points that are nearest to it, each repeated `counts` times."""
        weights = np.ones(len(points)) if counts is None else counts
        labels, distances = nearest_centroid(points, centroids)
        sizes = np.bincount(labels, weights, len(centroids))
        squares = np.bincount(labels, weights * distances**2, len(centroids))
        least = max(LEAST_RELATIVE_SPREAD * np.sqrt(squares.sum() / sizes.sum()), LEAST_SPREAD)
        spreads = np.maximum(np.sqrt(squares / np.maximum(sizes, 1)), least)
        constants = horizon(shape), NEAREST_WEIGHT
        widths = SPREADS_PER_WIDTH * spreads
        return cls(centroids, widths, shape, fuzzifier, UNIT_PARAMETERS[shape], *constants)

    def covering(self, points: FloatArray) -> Self:
        """Widen the clusters until each of `points` has a membership above one half."""
        labels, distances = nearest_centroid(points, self.centroids)
        widths = self.widths.copy()
        np.maximum.at(widths, labels, _MARGIN * distances)
        return replace(self, widths=widths)

    def only(self, kept: BoolArray) -> Self:
        """Return some of the clusters."""
        return replace(self, centroids=self.centroids[kept], widths=self.widths[kept])

    def memberships(self, points: FloatArray) -> FloatArray:
        """Return each point's membership in each cluster, before normalisation."""
        return self._membership(cdist(points, self.centroids) / self.widths)

    def weights(self, points: FloatArray) -> FloatArray:
        """Return the memberships to the power 1 / (m - 1), scaled to sum to one in each row."""
        distances = cdist(points, self.centroids)
        weights = self._membership(distances / self.widths) ** (1 / (self.fuzzifier - 1))
        weights[np.arange(len(points)), distances.argmin(axis=1)] += self.nearest_weight
        return weights / weights.sum(axis=1, keepdims=True)

    def anomaly_score(self, points: FloatArray) -> FloatArray:
        """Return one minus the largest membership, rising past one where all have vanished."""
        offsets = (cdist(points, self.centroids) / self.widths).min(axis=1)
        beyond = np.maximum(offsets - self.horizon, 0)
        return 1 - self._membership(offsets) + np.log1p(beyond)

    def _membership(self, offsets: FloatArray) -> FloatArray:
        return membership(self.shape, offsets, self.shape_parameters)


def nearest_centroid(points: FloatArray, centroids: FloatArray) -> tuple[IntArray, FloatArray]:
    """Return the position of each point's nearest centroid, and the distance to it."""
    distances = cdist(points, centroids)
    labels = distances.argmin(axis=1)
    return labels, distances[np.arange(len(points)), labels]
