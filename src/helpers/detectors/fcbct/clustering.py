"""The step that the `cuckoo` detector and F-CBCT share: from points to fuzzy clusters."""

from numbers import Integral, Real
from typing import Any

import numpy as np

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.core.parameters import Interval, StrOptions
from helpers.fuzzy.clusters import FuzzyClusters
from helpers.fuzzy.shapes import SHAPES
from helpers.search.cuckoo import cuckoo_search
from helpers.search.objectives import (
    FITNESSES,
    ClusteringObjective,
    centroid_problem,
    sample_rows,
    silhouette_weight_of,
)

SEARCH_CONSTRAINTS: dict[str, Any] = {
    "n_clusters": [Interval(Integral, 1, 1000, closed="both")],
    "n_nests": [Interval(Integral, 2, None, closed="left")],
    "discovery_rate": [Interval(Real, 0, 1, closed="both")],
    "step_size": [Interval(Real, 0, None, closed="neither")],
    "max_iter": [Interval(Integral, 0, None, closed="left")],
    "membership": [StrOptions(set(SHAPES))],
    "fuzzifier": [Interval(Real, 1, None, closed="neither")],
    "fitness": [StrOptions(set(FITNESSES))],
    "silhouette_weight": [Interval(Real, 0, 1, closed="both")],
    "threshold": [Interval(Real, 0, 1, closed="right")],
    "sample_size": [Interval(Integral, 2, None, closed="left")],
    "max_correlation": [Interval(Real, 0, 1, closed="right")],
    "random_state": [Interval(Integral, 0, None, closed="left"), None],
}


class CuckooClusteringMixin:
    """Finds fuzzy clusters with the estimator's own search parameters."""

    n_clusters: int
    n_nests: int
    discovery_rate: float
    step_size: float
    max_iter: int
    membership: str
    fuzzifier: float
    fitness: str
    silhouette_weight: float
    sample_size: int
    random_state: int | None

    def _find_clusters(self, points: FloatArray, counts: IntArray | None = None) -> FuzzyClusters:
        """Search on a sample, record `history_`, and size the clusters on all points."""
        rng = np.random.default_rng(self.random_state)
        sample = sample_rows(points, self.sample_size, rng, counts)
        weight = silhouette_weight_of(self.fitness, self.silhouette_weight)
        objective = ClusteringObjective(
            sample, self.n_clusters, weight, self.membership, self.fuzzifier
        )
        result = cuckoo_search(
            centroid_problem(objective, sample, self.n_clusters, self.n_nests, rng),
            rng,
            max_iter=self.max_iter,
            discovery_rate=self.discovery_rate,
            step_size=self.step_size,
        )
        self.history_, self.n_iter_ = result.history, self.max_iter
        return FuzzyClusters.around(result.best, points, self.membership, self.fuzzifier, counts)
