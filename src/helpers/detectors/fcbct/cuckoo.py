"""F-CBCT's clustering and anomaly score, which need no labels."""

from numbers import Real
from typing import Any, ClassVar

import numpy as np

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.base import OutlierDetector
from helpers.detectors.core.distinct import DistinctRows
from helpers.detectors.core.parameters import Interval, StrOptions
from helpers.detectors.fcbct.clustering import SEARCH_CONSTRAINTS, CuckooClusteringMixin
from helpers.detectors.fcbct.unit_space import MAX_CORRELATION, UnitSpace
from helpers.fuzzy.clusters import nearest_centroid


class CuckooDetector(CuckooClusteringMixin, OutlierDetector):
    """Flag rows that belong to none of the fuzzy clusters that a cuckoo search finds.

    The score is one minus a row's largest membership, before normalisation. Where all
    memberships have vanished it keeps rising with distance. The search's defaults are the
    paper's Table 2; ``min_cluster_size=0`` gives the paper's score.

    Parameters
    ----------
    n_clusters : int, default=5
        K, the number of centroids in a nest.
    n_nests : int, default=25
        N, the size of the population.
    discovery_rate : float, default=0.25
        Pa, the share of the nests that is abandoned in each round.
    step_size : float, default=0.1
        α, the scale of the Lévy flights.
    max_iter : int, default=100
        The number of rounds.
    membership : {"trimf", "trapmf", "gaussmf", "gbellmf", "psigmf"}, default="psigmf"
        The shape of a cluster's membership, as a function of the distance to its centroid.
    fuzzifier : float, default=2.0
        m: a row's weight in a cluster goes as its membership to the power 1 / (m - 1).
    fitness : {"mse", "silhouette", "both"}, default="both"
        What the search optimises.
    silhouette_weight : float, default=0.5
        The silhouette's weight when `fitness` is ``"both"``; the MSE has the rest.
    threshold : float, default=0.5
        τ: rows that score above it are anomalies. At 0.5 these are the rows more than twice
        a cluster's root-mean-square radius from every centroid.
    contamination : "auto" or float, default="auto"
        A share of the training rows to flag, in place of `threshold`.
    min_cluster_size : float, default=0.25
        A cluster smaller than this share of the average one, or of one row, is not normal.
        With zero, outliers among the training rows get a centroid of their own and pass.
    sample_size : int, default=1000
        The most rows on which the fitness is computed. Memory grows with its square.
    max_correlation : float, default=0.98
        A column that correlates more strongly with an earlier one is dropped.
    guard : bool, default=True
        Whether to flag glaring rows that the method alone would pass. ``False`` gives the method
        as published.
    random_state : int or None, default=0
        Seeds the sample and the search.

    Attributes
    ----------
    clusters_ : FuzzyClusters
        The clusters that count as normal, in the coordinates of `space_`.
    history_ : ndarray of shape (max_iter + 1,)
        The best fitness at the start and after each round.

    References
    ----------
    Lodhi, Nagarch and Nema (2026). Improving anomaly detection accuracy using fuzzy
    cuckoo-inspired clustering and optimization techniques. doi:10.11648/j.mlr.20261102.11

    Examples
    --------
    >>> rows = np.random.default_rng(0).normal(size=(200, 2))
    >>> CuckooDetector().fit(rows).is_anomaly([[0.0, 0.0], [9.0, 9.0]]).tolist()
    [False, True]
    """

    _saved = ("space_", "clusters_")
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **OutlierDetector._parameter_constraints,
        **SEARCH_CONSTRAINTS,
        "contamination": [StrOptions({"auto"}), Interval(Real, 0, 0.5, closed="right"), None],
        "min_cluster_size": [Interval(Real, 0, 1, closed="both")],
    }
    contamination: Any

    def __init__(
        self,
        *,
        n_clusters: int = 5,
        n_nests: int = 25,
        discovery_rate: float = 0.25,
        step_size: float = 0.1,
        max_iter: int = 100,
        membership: str = "psigmf",
        fuzzifier: float = 2.0,
        fitness: str = "both",
        silhouette_weight: float = 0.5,
        threshold: float = 0.5,
        contamination: float | str = "auto",
        min_cluster_size: float = 0.25,
        sample_size: int = 1000,
        max_correlation: float = MAX_CORRELATION,
        guard: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_nests = n_nests
        self.discovery_rate = discovery_rate
        self.step_size = step_size
        self.max_iter = max_iter
        self.membership = membership
        self.fuzzifier = fuzzifier
        self.fitness = fitness
        self.silhouette_weight = silhouette_weight
        self.threshold = threshold
        self.contamination = contamination
        self.min_cluster_size = min_cluster_size
        self.sample_size = sample_size
        self.max_correlation = max_correlation
        self.guard = guard
        self.random_state = random_state

    def _fit_distinct(self, distinct: DistinctRows) -> None:
        self.space_, points = UnitSpace.fit_transform(
            self.schema_, distinct.rows, self.max_correlation, distinct.counts
        )
        self._fit_points(points, distinct.counts)

    def _own_threshold(self, scores: FloatArray) -> float:
        return self.threshold if self.contamination == "auto" else super()._own_threshold(scores)

    def _fit_points(self, points: FloatArray, counts: IntArray) -> None:
        clusters = self._find_clusters(points, counts)
        labels, _ = nearest_centroid(points, clusters.centroids)
        sizes = np.bincount(labels, counts, self.n_clusters)
        least = max(self.min_cluster_size * sizes.mean(), 2) if self.min_cluster_size else 1
        self.clusters_ = clusters.only(sizes >= min(least, sizes.max()))

    def _score_points(self, points: FloatArray) -> FloatArray:
        return self.clusters_.anomaly_score(points)

    def _score_values(self, values: FloatArray) -> FloatArray:
        return self._score_points(self.space_.transform(values))
