"""Score a row by its distance to the nearest k-means centre."""

from typing import Annotated, Any

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.classic.centres import CentreDetector, weighted_kmeans
from helpers.detectors.core.parameters import Count, StrOptions, estimator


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

    init: Annotated[Any, StrOptions({"k-means++"}), "array-like"] = "k-means++"
    n_init: Count = 10

    def _fit_points(self, points: FloatArray, counts: IntArray) -> None:
        centres, _ = weighted_kmeans(
            points,
            counts,
            self.n_clusters,
            init=self.init,
            n_init=self.n_init if isinstance(self.init, str) else 1,
            random_state=self.random_state,
        )
        self._keep_centres(centres, points, counts)
