"""Score a row by its distance to the nearest centroid of a spectral clustering."""

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.classic.centres import CentreDetector, weighted_kmeans
from helpers.detectors.classic.spectral_embedding import (
    MAX_RANK,
    RankTooHighError,
    spectral_embedding,
)
from helpers.detectors.core.parameters import Positive, estimator
from helpers.detectors.core.sampling import QuadraticDetector


@estimator
class SpectralDetector(CentreDetector, QuadraticDetector):
    """Distance to the nearest centroid of spectral clusters, in standardised coordinates.

    The clusters are those of scikit-learn's ``SpectralClustering`` with an RBF affinity, found
    from distinct rows and their counts. The affinity is held as a factor of at most 3,000
    columns; rows too varied for that are sampled down to 3,000 distinct ones, with a
    ``SampledFitWarning``. ``max_samples=30_000, guard=False`` gives the BETH study's model.

    Parameters
    ----------
    n_clusters : int, default=2
        The number of clusters.
    gamma : float or None, default=None
        The affinity is ``exp(-gamma * distance**2)``. ``None`` means one over the number of
        coordinates.
    max_samples : int or None, default=None
        Fit to this many rows, drawn at random. The BETH study drew 30,000.
    max_distinct : int or None, default=None
        Past this many distinct rows, fit a seeded sample and give a ``SampledFitWarning``.
        ``None`` means 30,000 for up to 10 coordinates, and 3,000 for more.
    contamination : float or None, default=0.01
        The share of rows like the training rows to flag. ``None`` flags only those that outscore
        the training rows.
    guard : bool, default=True
        Whether to flag glaring rows that the method alone would pass. ``False`` gives the method
        as published.
    random_state : int, RandomState or None, default=42
        Seeds the sample, the eigensolver and k-means.

    Attributes
    ----------
    centres_ : ndarray of shape (n_clusters, n_coordinates)
        The centroids, in standardised coordinates. A guard drops any that only a few rows have.
    gamma_ : float
        The affinity's coefficient, as used.
    n_rows_fitted_ : int
        How many training rows were clustered.

    References
    ----------
    Ng, Jordan and Weiss (2002). On spectral clustering: analysis and an algorithm.

    Examples
    --------
    >>> model = SpectralDetector().fit([[0.0], [0.1], [0.3], [5.0], [5.1], [5.2]])
    >>> model.is_anomaly([[0.1], [2.5]]).tolist()
    [False, True]
    """

    gamma: Positive | None = None

    def _fit_within(self, points: FloatArray, rows: IntArray, limit: int) -> None:
        try:
            return super()._fit_within(points, rows, limit)
        except RankTooHighError:
            pass  # Leaving the handler frees the unfinished factor.
        return super()._fit_within(points, rows, MAX_RANK)

    def _fit_points(self, points: FloatArray, counts: IntArray) -> None:
        self.gamma_ = self.gamma or 1 / points.shape[1]
        embedding = spectral_embedding(
            points, counts, self.n_clusters, self.gamma_, self.random_state
        )
        _, labels = weighted_kmeans(
            embedding, counts, self.n_clusters, n_init=10, random_state=self.random_state
        )
        self._keep_centroids(labels, points, counts)
