"""Score a row by its distance to the nearest of DBSCAN's core points."""

from dataclasses import field

import numpy as np
from scipy.spatial import KDTree
from sklearn.neighbors import NearestNeighbors

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.core.parameters import Count, Positive, estimator
from helpers.detectors.core.sampling import NARROW, QuadraticDetector
from helpers.detectors.core.threshold import threshold_for_share

_SHARE_NOT_CORE = 0.2


@estimator
class DBSCANDetector(QuadraticDetector):
    """Distance to the nearest core point, in standardised coordinates.

    A core point has at least `min_samples` rows within `eps`, itself included. The score needs
    only those points, so they are never joined into clusters. The BETH study's settings are
    fixed, as in ``eps=0.5, max_samples=30_000, guard=False``.

    Parameters
    ----------
    eps : float or None, default=None
        The radius of a neighbourhood. ``None`` takes the radius that makes four in five distinct
        training rows core points, as nearly as ties allow.
    min_samples : int, default=5
        The rows that a core point's neighbourhood must hold.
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
        Seeds the sample.

    Attributes
    ----------
    eps_ : float
        The radius used.
    core_points_ : ndarray of shape (n_core_points, n_coordinates)
        The distinct core points, in standardised coordinates.
    n_rows_fitted_ : int
        How many training rows were searched.

    References
    ----------
    Ester, Kriegel, Sander and Xu (1996). A density-based algorithm for discovering clusters in
    large spatial databases with noise.

    Examples
    --------
    >>> model = DBSCANDetector(min_samples=2).fit([[0.0], [0.1], [0.4], [5.0], [5.1], [5.2]])
    >>> model.is_anomaly([[0.1], [2.5]]).tolist()
    [False, True]
    """

    _saved = ("core_points_",)

    eps: Positive | None = field(default=None, kw_only=False)
    min_samples: Count = 5

    def _fit_points(self, points: FloatArray, counts: IntArray) -> None:
        if counts.sum() < self.min_samples:
            raise ValueError(
                f"DBSCAN has no core points: it needs min_samples={self.min_samples} rows, "
                f"but n_samples={counts.sum()}."
            )
        radii = _core_radii(points, counts, self.min_samples)
        eps = threshold_for_share(radii, _SHARE_NOT_CORE) if self.eps is None else self.eps
        if radii.min() > eps:
            raise ValueError(
                f"DBSCAN has no core points: no row has min_samples={self.min_samples} rows "
                f"within eps={eps:g}. Raise eps above {radii.min():.3g} standard deviations, "
                "or leave it as None to derive it from the data."
            )
        self.eps_ = float(eps)
        self.core_points_ = points[radii <= eps]

    def _score_points(self, points: FloatArray) -> FloatArray:
        nearest = _neighbours(self.core_points_, points, 1)[:, 0]
        return np.linalg.norm(points - self.core_points_[nearest], axis=1)


def _core_radii(points: FloatArray, counts: IntArray, min_samples: int) -> FloatArray:
    """Return the least radius at which each point is a core point."""
    neighbours = _neighbours(points, points, min(min_samples, len(points)))
    enough = (counts[neighbours].cumsum(axis=1) >= min_samples).argmax(axis=1)
    return np.linalg.norm(points - points[neighbours[np.arange(len(points)), enough]], axis=1)


def _neighbours(reference: FloatArray, points: FloatArray, count: int) -> IntArray:
    """Return the positions of each point's nearest reference points, nearest first."""
    if reference.shape[1] <= NARROW:
        return KDTree(reference).query(points, range(1, count + 1))[1]
    # Positions only: the distances that brute force derives from dot products are inexact.
    search = NearestNeighbors(n_neighbors=count, algorithm="brute").fit(reference)
    return search.kneighbors(points, return_distance=False)
