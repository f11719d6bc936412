"""F-CBCT's clustering and anomaly score, which need no labels."""

from typing import Annotated, Any

import numpy as np

from helpers.arrays import FloatArray
from helpers.detectors.base import ALERT_SHARES, OutlierDetector
from helpers.detectors.core.distinct import DistinctRows
from helpers.detectors.core.parameters import Share, StrOptions, estimator
from helpers.detectors.fcbct.clustering import CuckooClusteringMixin
from helpers.detectors.fcbct.unit_space import UnitSpace
from helpers.fuzzy.clusters import nearest_centroid


@estimator
class CuckooDetector(CuckooClusteringMixin, OutlierDetector):
    """Flag rows that belong to none of the fuzzy clusters that a cuckoo search finds.

    The score is one minus a row's largest membership, before normalisation. Where all
    memberships have vanished it keeps rising with distance. The search's defaults are the
    paper's Table 2; ``min_cluster_size=0`` gives the paper's score.

    It also takes these parameters of `FCBCT`, with the same meanings and defaults: `n_clusters`,
    `n_nests`, `discovery_rate`, `step_size`, `max_iter`, `membership`, `fuzzifier`, `fitness`,
    `silhouette_weight`, `sample_size` and `max_correlation`.

    Parameters
    ----------
    threshold : float, default=0.5
        τ: rows that score above it are anomalies. At 0.5 these are the rows more than twice
        a cluster's root-mean-square radius from every centroid.
    contamination : "auto" or float, default="auto"
        A share of the training rows to flag, in place of `threshold`.
    min_cluster_size : float, default=0.25
        A cluster smaller than this share of the average one, or of one row, is not normal.
        With zero, outliers among the training rows get a centroid of their own and pass.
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

    contamination: Annotated[Any, StrOptions({"auto"}), ALERT_SHARES, None] = "auto"
    min_cluster_size: Share = 0.25

    def _fit_distinct(self, distinct: DistinctRows) -> None:
        rows, counts, _ = distinct
        self.space_, points = UnitSpace.fit_transform(
            self.schema_, rows, self.max_correlation, counts
        )
        clusters = self._find_clusters(points, counts)
        labels, _ = nearest_centroid(points, clusters.centroids)
        sizes = np.bincount(labels, counts, self.n_clusters)
        least = max(self.min_cluster_size * sizes.mean(), 2) if self.min_cluster_size else 1
        self.clusters_ = clusters.only(sizes >= min(least, sizes.max()))

    def _own_threshold(self, scores: FloatArray) -> float:
        return self.threshold if self.contamination == "auto" else super()._own_threshold(scores)

    def _score_points(self, points: FloatArray) -> FloatArray:
        return self.clusters_.anomaly_score(points)

    def _score_values(self, values: FloatArray) -> FloatArray:
        return self._score_points(self.space_.transform(values))
