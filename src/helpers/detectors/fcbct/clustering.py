"""The step that the `cuckoo` detector and F-CBCT share: from points to fuzzy clusters."""

from numbers import Integral, Real
from typing import Any

import numpy as np

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.core.parameters import Interval, StrOptions
from helpers.fuzzy.clusters import FuzzyClusters
from helpers.fuzzy.shapes import SHAPES
from helpers.search.cuckoo import cuckoo_search, levy_flights
from helpers.search.objectives import (
    FITNESSES,
    ClusteringObjective,
    centroid_problem,
    sample_rows,
    silhouette_weight_of,
)
from helpers.search.population import Problem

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

    _flights = staticmethod(levy_flights)

    def _find_clusters(self, points: FloatArray, counts: IntArray | None = None) -> FuzzyClusters:
        """Search on a sample, record `history_`, and size the clusters on all points."""
        rng = np.random.default_rng(self.random_state)
        result = cuckoo_search(
            search_problem(self, points, rng, counts),
            rng,
            max_iter=self.max_iter,
            discovery_rate=self.discovery_rate,
            step_size=self.step_size,
            flights=self._flights,
        )
        self.history_, self.n_iter_ = result.history, self.max_iter
        return FuzzyClusters.around(result.best, points, self.membership, self.fuzzifier, counts)


def search_problem(
    model: CuckooClusteringMixin,
    points: FloatArray,
    rng: np.random.Generator,
    counts: IntArray | None = None,
) -> Problem:
    """Return a model's fitness on a sample of `points`, and its first nests."""
    sample = sample_rows(points, model.sample_size, rng, counts)
    weight = silhouette_weight_of(model.fitness, model.silhouette_weight)
    shape = model.membership, model.fuzzifier
    objective = ClusteringObjective(sample, model.n_clusters, weight, *shape)
    return centroid_problem(objective, sample, model.n_clusters, model.n_nests, rng)
