"""Score a row by its distance to the nearest k-means centre."""

from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.base import OutlierDetector
from helpers.detectors.core.distinct import distinct_rows
from helpers.detectors.core.parameters import Interval, StrOptions
from helpers.detectors.core.range_fitting import a_few
from helpers.detectors.core.rowwise import distance_to_nearest

_TOLERANCE = 1e-4  # scikit-learn's default.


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


def cluster_means(points: FloatArray, counts: IntArray, labels: IntArray) -> FloatArray:
    """Return the centroid of each cluster of the repeated points."""
    members = (labels == np.unique(labels)[:, None]) * counts
    return members @ points / members.sum(axis=1, keepdims=True)


def populous(sizes: FloatArray | IntArray) -> BoolArray:
    """Mark the clusters that count as normal: a few odd rows can win a cluster of their own."""
    rows = int(sizes.sum())
    return sizes > min(max(a_few(rows), rows / 50), sizes.mean() / 4)


def normal_centres(
    centres: FloatArray, points: FloatArray, counts: IntArray, guard: bool
) -> FloatArray:
    """Return all the centres or, under a guard, those that are nearest to more than a few rows."""
    if not guard:
        return centres
    nearest = pairwise_distances_argmin(points, centres)
    return centres[populous(np.bincount(nearest, counts, len(centres)))]


class KMeansDetector(OutlierDetector):
    """Distance to the nearest k-means centre, in standardised coordinates.

    ``guard=False`` gives the BETH study's model.

    Parameters
    ----------
    n_clusters : int, default=2
        The number of centres.
    init : "k-means++" or array of shape (n_clusters, n_coordinates), default="k-means++"
        How to start, or the starting centres in standardised coordinates.
    n_init : int, default=10
        The number of k-means++ starts; the tightest result is kept.
    contamination : float or None, default=0.01
        The share of rows like the training rows to flag. ``None`` flags only those that outscore
        the training rows.
    guard : bool, default=True
        Whether to flag glaring rows that the method alone would pass. ``False`` gives the method
        as published.
    random_state : int, RandomState or None, default=42
        Seeds the starts.

    Attributes
    ----------
    centres_ : ndarray of shape (n_clusters, n_coordinates)
        The centres, in standardised coordinates. A guard drops any that only a few rows have.

    References
    ----------
    MacQueen (1967). Some methods for classification and analysis of multivariate observations.

    Examples
    --------
    >>> model = KMeansDetector().fit([[0.0], [0.1], [0.3], [5.0], [5.1], [5.2]])
    >>> model.is_anomaly([[0.1], [2.5]]).tolist()
    [False, True]
    """

    _saved = ("centres_",)
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **OutlierDetector._parameter_constraints,
        "n_clusters": [Interval(Integral, 1, None, closed="left")],
        "init": [StrOptions({"k-means++"}), "array-like"],
        "n_init": [Interval(Integral, 1, None, closed="left")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        init: Any = "k-means++",
        n_init: int = 10,
        contamination: float | None = 0.01,
        guard: bool = True,
        random_state: Any = 42,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.contamination = contamination
        self.guard = guard
        self.random_state = random_state

    def _fit_points(self, points: FloatArray, counts: IntArray) -> None:
        centres, _ = weighted_kmeans(
            points,
            counts,
            self.n_clusters,
            init=self.init,
            n_init=self.n_init if isinstance(self.init, str) else 1,
            random_state=self.random_state,
        )
        self.centres_ = normal_centres(centres, points, counts, self.guard)

    def _score_points(self, points: FloatArray) -> FloatArray:
        return distance_to_nearest(points, self.centres_)
