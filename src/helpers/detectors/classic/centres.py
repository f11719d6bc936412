"""What the detectors that cluster their training rows share."""

from dataclasses import field
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.base import GuardedDetector
from helpers.detectors.core.distinct import distinct_rows
from helpers.detectors.core.parameters import Count, estimator
from helpers.detectors.core.range_fitting import a_few

_TOLERANCE = 1e-4  # scikit-learn's default.


@estimator
class CentreDetector(GuardedDetector):
    """A detector that scores a row by its distance to the nearest of its clusters' centres."""

    _saved = ("centres_",)

    n_clusters: Count = field(default=2, kw_only=False)

    def _keep_centres(self, centres: FloatArray, points: FloatArray, counts: IntArray) -> None:
        """Keep all or, under a guard, those that are nearest to more than a few rows."""
        if self.guard:
            nearest = pairwise_distances_argmin(points, centres)
            centres = centres[populous(np.bincount(nearest, counts, len(centres)))]
        self.centres_ = centres

    def _keep_centroids(self, labels: IntArray, points: FloatArray, counts: IntArray) -> None:
        members = (labels == np.unique(labels)[:, None]) * counts
        self._keep_centres(members @ points / members.sum(axis=1, keepdims=True), points, counts)

    def _score_points(self, points: FloatArray) -> FloatArray:
        return cdist(points, self.centres_).min(axis=1)


def weighted_kmeans(
    points: FloatArray, counts: IntArray, n_clusters: int, **parameters: Any
) -> tuple[FloatArray, IntArray]:
    """Return the centres and labels of scikit-learn's k-means on the repeated points.

    With no more distinct points than clusters, each is its own centre.
    """
    distinct = distinct_rows(points)
    if len(distinct.rows) <= n_clusters:
        return distinct.rows, distinct.inverse
    # scikit-learn scales its tolerance by a variance that ignores the weights.
    mean = counts @ points / counts.sum()
    variance = counts @ (points - mean) ** 2 / counts.sum()
    tolerance = _TOLERANCE * variance.mean() / points.var(axis=0).mean()
    model = KMeans(n_clusters, tol=tolerance, **parameters).fit(points, sample_weight=counts)
    return model.cluster_centers_, model.labels_.astype(np.int64)


def populous(sizes: FloatArray | IntArray) -> BoolArray:
    """Mark the clusters that count as normal: a few odd rows can win a cluster of their own."""
    rows = int(sizes.sum())
    return sizes > min(max(a_few(rows), rows / 50), sizes.mean() / 4)
