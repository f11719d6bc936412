"""Score a row by its distance to the nearest centroid of a spectral clustering."""

import warnings
from typing import Any, Literal

import numpy as np
from scipy.sparse.csgraph import connected_components
from sklearn import manifold
from sklearn.neighbors import kneighbors_graph
from sklearn.utils import check_random_state

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.classic.centres import CentreDetector, weighted_kmeans
from helpers.detectors.classic.spectral_embedding import (
    MAX_RANK,
    RankTooHighError,
    spectral_embedding,
)
from helpers.detectors.core.parameters import Positive, estimator
from helpers.detectors.core.sampling import QuadraticDetector

_NEIGHBOURS = 10  # scikit-learn's default.


@estimator
class SpectralDetector(CentreDetector, QuadraticDetector):
    """Distance to the nearest centroid of spectral clusters, in standardised coordinates.

    The clusters are those of scikit-learn's ``SpectralClustering``. With an RBF affinity they are
    found from distinct rows and their counts. That affinity is held as a factor of at most 3,000
    columns; rows too varied for it are sampled down to 3,000 distinct ones, with a
    ``SampledFitWarning``. ``max_samples=30_000, guard=False`` gives the BETH study's model, which
    does not name its affinity.

    Parameters
    ----------
    n_clusters : int, default=2
        The number of clusters.
    affinity : {"rbf", "nearest_neighbors"}, default="rbf"
        The second links each row to its ten nearest, itself and its copies included. Copies then
        count toward `max_distinct`. A much repeated row is a part of the graph to itself, and if
        there are more parts than clusters, the seed decides which parts are joined.
    gamma : float or None, default=None
        The RBF affinity is ``exp(-gamma * distance**2)``. ``None`` means one over the number of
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
        The RBF affinity's coefficient.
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

    affinity: Literal["rbf", "nearest_neighbors"] = "rbf"
    gamma: Positive | None = None

    def _fit_within(self, points: FloatArray, rows: IntArray, limit: int) -> None:
        if self.affinity == "nearest_neighbors":  # A copy is a neighbour, so each is its own point.
            return super()._fit_within(points[rows], np.arange(len(rows)), limit)
        try:
            return super()._fit_within(points, rows, limit)
        except RankTooHighError:
            pass  # Leaving the handler frees the unfinished factor.
        return super()._fit_within(points, rows, MAX_RANK)

    def _fit_points(self, points: FloatArray, counts: IntArray) -> None:
        self.gamma_ = self.gamma or 1 / points.shape[1]
        k, seed = self.n_clusters, self.random_state
        if self.affinity == "rbf":
            embedding = spectral_embedding(points, counts, k, self.gamma_, seed)
        else:
            embedding = _neighbour_embedding(points, k, seed)
        _, labels = weighted_kmeans(embedding, counts, k, n_init=10, random_state=seed)
        self._keep_centroids(labels, points, counts)


def _neighbour_embedding(points: FloatArray, n_clusters: int, random_state: Any) -> FloatArray:
    """Return leading eigenvectors of the graph of nearest neighbours, as scikit-learn scales them.

    If the graph has more parts than clusters, any mix of the parts is such a vector. An eigensolver
    takes minutes to settle on the mix that its random start implies, so we draw one directly.
    """
    if len(points) <= n_clusters:
        return points
    links = kneighbors_graph(points, min(_NEIGHBOURS, len(points)), include_self=True)
    graph = (links + links.T) / 2
    n_parts, parts = connected_components(graph)
    if n_parts < n_clusters:
        options = {"n_components": n_clusters, "random_state": random_state, "drop_first": False}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Graph is not fully connected")
            return np.asarray(manifold.spectral_embedding(graph, **options))
    volumes = np.bincount(parts, np.ravel(graph.sum(axis=1)) - graph.diagonal())
    mixes, _ = np.linalg.qr(check_random_state(random_state).normal(size=(n_parts, n_clusters)))
    return (mixes / np.sqrt(volumes)[:, None])[parts]
