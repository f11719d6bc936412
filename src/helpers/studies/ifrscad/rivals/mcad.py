"""MCAD, the clustering detector that the IFRSCAD paper times itself against, rebuilt."""

import math
from typing import Annotated

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.base import ALERT_SHARES, OutlierDetector
from helpers.detectors.core.parameters import Count, Seed, estimator

_MERGE_DISTANCE = 0.5  # As a share of the rows' root-mean-square distance from their mean.


@estimator
class MCAD(OutlierDetector):
    """Mixed-attribute k-means, then agglomerative merging; small clusters are anomalous.

    A centre holds the mean of each scaled number and the frequency of each category. A row's
    score is minus the logarithm of its merged cluster's share of the training rows. Distance
    from its centre orders the rows of one cluster.

    Parameters
    ----------
    n_clusters : int or None, default=None
        Clusters before merging; by default the square root of the number of distinct rows.
    contamination : float, default=0.05
        The share of training rows to flag.
    random_state : int, default=0
        Seeds k-means.

    Attributes
    ----------
    centres_ : ndarray
        The k-means centres.
    sizes_ : ndarray
        For each centre, the training rows in its merged cluster.

    References
    ----------
    Reference 30 of "An Intuitionistic Fuzzy-Rough Set-Based Classification for Anomaly
    Detection", which describes it only in outline.

    Examples
    --------
    >>> rows = [[size, "web"] for size in range(19)] + [[500, "irc"]]
    >>> MCAD().fit(rows).is_anomaly([[5, "web"], [490, "irc"]]).tolist()
    [False, True]
    """

    _scaling = "minmax"

    n_clusters: Count | None = None
    contamination: Annotated[float, ALERT_SHARES] = 0.05
    random_state: Seed = 0

    def _fit_points(self, points: FloatArray, counts: IntArray) -> None:
        clusters = min(self.n_clusters or math.ceil(len(points) ** 0.5), len(points))
        kmeans = KMeans(clusters, n_init=1, random_state=self.random_state)
        used, labels = np.unique(
            kmeans.fit_predict(points, sample_weight=counts), return_inverse=True
        )
        self.centres_ = kmeans.cluster_centers_[used]
        merged = np.zeros(1, dtype=np.int64)
        if len(used) > 1:
            offsets = points - np.average(points, axis=0, weights=counts)
            radius = np.average((offsets**2).sum(axis=1), weights=counts) ** 0.5
            tree = linkage(self.centres_, "average")
            merged = fcluster(tree, _MERGE_DISTANCE * radius, "distance")
        self.sizes_ = np.bincount(merged[labels], counts)[merged]
        self.n_rows_ = int(counts.sum())

    def _score_points(self, points: FloatArray) -> FloatArray:
        nearest = pairwise_distances_argmin(points, self.centres_)
        distance = np.linalg.norm(points - self.centres_[nearest], axis=1)
        # Distance costs at most half a row, so it never outweighs a difference in size.
        return -np.log((self.sizes_[nearest] - 0.5 * distance / (1 + distance)) / self.n_rows_)
