"""Score a row by its distance to the nearest k-means centre."""

from typing import Annotated, Any

import numpy as np
from sklearn.utils import check_random_state

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.classic.centres import CentreDetector, weighted_kmeans
from helpers.detectors.core.encoding import most_coordinates
from helpers.detectors.core.parameters import Count, StrOptions, estimator

_TRIAL_ROWS = 2_500  # For each cluster.


@estimator
class KMeansDetector(CentreDetector):
    """Distance to the nearest k-means centre, in standardised coordinates.

    ``guard=False`` gives the BETH study's model.

    Parameters
    ----------
    n_clusters : int, default=2
        The number of centres.
    init : "k-means++" or array of shape (n_clusters, n_coordinates), default="k-means++"
        How to start, or the starting centres in standardised coordinates.
    n_init : int, default=10
        The number of k-means++ starts; the tightest result is kept. On a long table, a guarded
        detector compares them on a sample, and goes on from the tightest with all rows.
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

    init: Annotated[Any, StrOptions({"k-means++"}), "array-like"] = "k-means++"
    n_init: Count = 10

    def _needs_folds(self, rows: int) -> bool:
        # A few centres learn little by heart. With more rows, folds bring the rate no nearer.
        enough = max(200, 10 * most_coordinates(self.schema_)) * max(self.n_clusters, 2)
        return rows < enough and super()._needs_folds(rows)

    def _fit_points(self, points: FloatArray, counts: IntArray) -> None:
        k, start, seed = self.n_clusters, self.init, self.random_state
        if self.guard and isinstance(start, str) and len(points) > 2 * (size := _TRIAL_ROWS * k):
            drawn = check_random_state(seed).choice(len(points), size, p=counts / counts.sum())
            kept, times = np.unique(drawn, return_counts=True)
            found, _ = weighted_kmeans(
                points[kept], times, k, n_init=self.n_init, random_state=seed
            )
            start = found if len(found) == k else start
        n_init = self.n_init if isinstance(start, str) else 1
        centres, _ = weighted_kmeans(
            points, counts, k, init=start, n_init=n_init, random_state=seed
        )
        self._keep_centres(centres, points, counts)
