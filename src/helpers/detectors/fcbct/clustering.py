"""The step that the `cuckoo` detector and F-CBCT share: from points to fuzzy clusters."""

from numbers import Real
from typing import Annotated

import numpy as np

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.core.parameters import (
    Interval,
    Positive,
    PositiveShare,
    Seed,
    Share,
    StrOptions,
    estimator,
    whole,
)
from helpers.detectors.fcbct.unit_space import MAX_CORRELATION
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

Fitness = Annotated[str, StrOptions(set(FITNESSES))]


@estimator
class CuckooClusteringMixin:
    """Finds fuzzy clusters by a cuckoo search; `FCBCT` describes its parameters."""

    n_clusters: Annotated[int, whole(1, 1000)] = 5
    n_nests: Annotated[int, whole(2)] = 25
    discovery_rate: Share = 0.25
    step_size: Positive = 0.1
    max_iter: Annotated[int, whole(0)] = 100
    membership: Annotated[str, StrOptions(set(SHAPES))] = "psigmf"
    fuzzifier: Annotated[float, Interval(Real, 1, None, closed="neither")] = 2.0
    fitness: Fitness = "both"
    silhouette_weight: Share = 0.5
    threshold: PositiveShare = 0.5
    sample_size: Annotated[int, whole(2)] = 1000
    max_correlation: PositiveShare = MAX_CORRELATION
    guard: bool = True
    random_state: Seed = 0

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
