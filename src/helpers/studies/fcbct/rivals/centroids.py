"""F-CBCT's clustering comparators: each cluster takes the label of most of its training rows.

The paper only names TVCPSO, FCOAC and SADA, so those three are reconstructions.
"""

from abc import abstractmethod
from typing import Annotated

import numpy as np
from sklearn.cluster import KMeans
from sklearn.tree import DecisionTreeClassifier

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.core.parameters import (
    Count,
    Positive,
    PositiveShare,
    Seed,
    Share,
    estimator,
    whole,
)
from helpers.detectors.fcbct.unit_classifier import UnitClassifier
from helpers.detectors.fcbct.unit_space import MAX_CORRELATION
from helpers.fuzzy.clusters import nearest_centroid
from helpers.search.cuckoo import abandoned_nests, cuckoo_search
from helpers.search.objectives import (
    ClusteringObjective,
    FuzzyCMeansObjective,
    centroid_problem,
    sample_rows,
    silhouette_weight_of,
)
from helpers.search.population import Objective, Problem, SearchResult
from helpers.studies.fcbct.rivals.ant_colony import cuckoo_ant_colony
from helpers.studies.fcbct.rivals.evolution import adaptive_evolution
from helpers.studies.fcbct.rivals.swarm import TIME_VARYING, particle_swarm

_KMEANS_SAMPLE = 10_000


def kmeans_centroids(points: FloatArray, n_clusters: int, random_state: int | None) -> FloatArray:
    """Return the best of ten k-means runs; on many rows they start on a sample and end on all."""
    sample = sample_rows(points, _KMEANS_SAMPLE, np.random.default_rng(random_state))
    n_clusters = min(n_clusters, len({row.tobytes() for row in sample}))
    model = KMeans(n_clusters, n_init=10, random_state=random_state).fit(sample)
    if len(sample) < len(points):
        model = KMeans(n_clusters, init=model.cluster_centers_).fit(points)
    return model.cluster_centers_


@estimator
class CentroidClassifier(UnitClassifier):
    """Gives a row the class shares of the training rows that have the same nearest centroid."""

    normal_label = 0

    n_clusters: Count = 5
    max_correlation: PositiveShare = MAX_CORRELATION
    random_state: Seed = 0

    @abstractmethod
    def _find_centroids(self, points: FloatArray) -> FloatArray:
        """Cluster the points, without their labels."""

    def _fit_points(self, points: FloatArray, codes: IntArray) -> None:
        self.centroids_ = self._find_centroids(points)
        clusters, distances = nearest_centroid(points, self.centroids_)
        members = (clusters == k for k in range(len(self.centroids_)))
        self.radii_ = np.array([self._radius(distances[own], codes[own]) for own in members])
        counts = np.zeros((2 * len(self.centroids_), len(self.classes_)))
        np.add.at(counts, (self._zones(clusters, distances), codes), 1)
        counts[counts.sum(axis=1) == 0] = counts.sum(axis=0)  # An empty zone is like all rows.
        self.shares_ = counts / counts.sum(axis=1, keepdims=True)

    def _radius(self, distances: FloatArray, codes: IntArray) -> float:
        """Return the distance past which a cluster's rows are a zone of their own."""
        return np.inf

    def _zones(self, clusters: IntArray, distances: FloatArray) -> IntArray:
        return 2 * clusters + (distances > self.radii_[clusters])

    def point_probabilities(self, points: FloatArray) -> FloatArray:
        """Return one column per class for rows that are already in unit coordinates."""
        return self.shares_[self._zones(*nearest_centroid(points, self.centroids_))]


class KMeansClassifier(CentroidClassifier):
    """K-means, with each cluster labelled by its training majority."""

    def _find_centroids(self, points: FloatArray) -> FloatArray:
        return kmeans_centroids(points, self.n_clusters, self.random_state)


@estimator
class SearchedCentroidClassifier(CentroidClassifier):
    """Finds its centroids by a population search, from the same start and sample as F-CBCT.

    Parameters
    ----------
    n_clusters : int, default=5
        The number of centroids.
    fitness : {"mse", "silhouette", "both"}, default="mse"
        The crisp objective. FCOAC has its own.
    population : int, default=25
        The number of candidates.
    evaluations : int, default=3125
        The search's budget, met to the nearest whole round. The default is F-CBCT's.
    sample_size, max_correlation, random_state
        As in `FCBCT`.
    """

    fitness: str = "mse"
    population: Annotated[int, whole(4)] = 25
    evaluations: Count = 3125
    sample_size: Annotated[int, whole(2)] = 1000

    @abstractmethod
    def _search(self, problem: Problem, rng: np.random.Generator) -> SearchResult:
        """Spend `evaluations` on the problem."""

    def _objective(self, sample: FloatArray) -> Objective:
        return ClusteringObjective(sample, self.n_clusters, silhouette_weight_of(self.fitness))

    def _find_centroids(self, points: FloatArray) -> FloatArray:
        rng = np.random.default_rng(self.random_state)
        sample = sample_rows(points, self.sample_size, rng)
        objective = self._objective(sample)
        problem = centroid_problem(objective, sample, self.n_clusters, self.population, rng)
        result = self._search(problem, rng)
        self.history_ = result.history
        return result.best


class PSO(SearchedCentroidClassifier):
    """Centroids from a standard particle swarm."""

    def _search(self, problem: Problem, rng: np.random.Generator) -> SearchResult:
        return particle_swarm(problem, rng, self.evaluations)


class TVCPSO(SearchedCentroidClassifier):
    """Centroids from a swarm with time-varying inertia and acceleration coefficients."""

    def _search(self, problem: Problem, rng: np.random.Generator) -> SearchResult:
        return particle_swarm(problem, rng, self.evaluations, TIME_VARYING)


@estimator
class CSO(SearchedCentroidClassifier):
    """Centroids from F-CBCT's cuckoo search, with crisp clusters and no tree.

    `discovery_rate`, `step_size` and `silhouette_weight` are as in `FCBCT`.
    """

    discovery_rate: Share = 0.25
    step_size: Positive = 0.1
    silhouette_weight: Share = 0.5

    def _objective(self, sample: FloatArray) -> Objective:
        weight = silhouette_weight_of(self.fitness, self.silhouette_weight)
        return ClusteringObjective(sample, self.n_clusters, weight)

    def _search(self, problem: Problem, rng: np.random.Generator) -> SearchResult:
        per_round = self.population + abandoned_nests(self.population, self.discovery_rate)
        rounds = round((self.evaluations - self.population) / per_round)
        rate, step = self.discovery_rate, self.step_size
        return cuckoo_search(problem, rng, max_iter=rounds, discovery_rate=rate, step_size=step)


class FCOAC(SearchedCentroidClassifier):
    """The fuzzy c-means objective, searched by cuckoo moves and an ant colony's archive."""

    def _objective(self, sample: FloatArray) -> Objective:
        return FuzzyCMeansObjective(sample)

    def _search(self, problem: Problem, rng: np.random.Generator) -> SearchResult:
        return cuckoo_ant_colony(problem, rng, self.evaluations)


class SADA(SearchedCentroidClassifier):
    """Centroids from self-adaptive differential evolution, and a threshold for each cluster.

    The threshold is the distance from the centroid that best separates the cluster's training
    classes. Each side of it takes its own majority.
    """

    def _search(self, problem: Problem, rng: np.random.Generator) -> SearchResult:
        return adaptive_evolution(problem, rng, self.evaluations)

    def _radius(self, distances: FloatArray, codes: IntArray) -> float:
        if len(distances) == 0:
            return np.inf
        stump = DecisionTreeClassifier(max_depth=1).fit(distances[:, None], codes).tree_
        return float(stump.threshold[0]) if stump.node_count > 1 else np.inf
