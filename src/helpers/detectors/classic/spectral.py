"""Score a row by its distance to the nearest centroid of a spectral clustering."""

from numbers import Integral, Real
from typing import Any, ClassVar

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.classic.kmeans import cluster_means, normal_centres, weighted_kmeans
from helpers.detectors.classic.spectral_embedding import (
    MAX_RANK,
    RankTooHighError,
    spectral_embedding,
)
from helpers.detectors.core.parameters import Interval
from helpers.detectors.core.rowwise import distance_to_nearest
from helpers.detectors.core.sampling import QuadraticDetector


class SpectralDetector(QuadraticDetector):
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

    _saved = ("centres_",)
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **QuadraticDetector._parameter_constraints,
        "n_clusters": [Interval(Integral, 1, None, closed="left")],
        "gamma": [Interval(Real, 0, None, closed="neither"), None],
    }

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        gamma: float | None = None,
        max_samples: int | None = None,
        max_distinct: int | None = None,
        contamination: float | None = 0.01,
        guard: bool = True,
        random_state: Any = 42,
    ) -> None:
        self.n_clusters = n_clusters
        self.gamma = gamma
        self.max_samples = max_samples
        self.max_distinct = max_distinct
        self.contamination = contamination
        self.guard = guard
        self.random_state = random_state

    def _fit_rows(self, points: FloatArray, rows: IntArray) -> None:
        try:
            return super()._fit_rows(points, rows)
        except RankTooHighError:
            pass  # Leaving the handler frees the unfinished factor.
        return self._fit_within(points, rows, MAX_RANK)

    def _fit_sample(self, points: FloatArray, counts: IntArray) -> None:
        self.gamma_ = self.gamma or 1 / points.shape[1]
        embedding = spectral_embedding(
            points, counts, self.n_clusters, self.gamma_, self.random_state
        )
        _, labels = weighted_kmeans(
            embedding, counts, self.n_clusters, n_init=10, random_state=self.random_state
        )
        centres = cluster_means(points, counts, labels)
        self.centres_ = normal_centres(centres, points, counts, self.guard)

    def _score_points(self, points: FloatArray) -> FloatArray:
        return distance_to_nearest(points, self.centres_)
