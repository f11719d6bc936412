"""Clustering objectives that score a whole population of centroid sets at once.

A candidate is an array of shape (clusters, coordinates). Distances come from one float32
matrix product, which keeps the values within about 1e-5 of their definitions.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from helpers.arrays import FloatArray, IntArray
from helpers.compiled import compiled
from helpers.fuzzy.clusters import (
    LEAST_RELATIVE_SPREAD,
    LEAST_SPREAD,
    NEAREST_WEIGHT,
    SPREADS_PER_WIDTH,
)
from helpers.fuzzy.shapes import membership
from helpers.search.population import Objective, Problem
from helpers.search.silhouette import Silhouettes

FITNESSES = ("mse", "silhouette", "both")

_TABLE_STEPS = 16_384


def sample_rows(
    points: FloatArray, size: int, rng: np.random.Generator, counts: IntArray | None = None
) -> FloatArray:
    """Draw at most `size` rows without replacement, as if each were repeated `counts` times."""
    ends = np.arange(1, len(points) + 1) if counts is None else np.cumsum(counts)
    total = int(ends[-1])
    drawn = np.arange(total) if total <= size else rng.choice(total, size, replace=False)
    return points[np.searchsorted(ends, drawn, side="right")]


def centroid_problem(
    objective: Objective, points: FloatArray, n_clusters: int, size: int, rng: np.random.Generator
) -> Problem:
    """Search the points' bounding box, starting from `size` sets of distinct random points."""
    distinct = points[list({row.tobytes(): at for at, row in enumerate(points)}.values())]
    repeats = len(distinct) < n_clusters
    start = [rng.choice(len(distinct), n_clusters, replace=repeats) for _ in range(size)]
    return Problem(objective, points.min(axis=0), points.max(axis=0), distinct[np.array(start)])


class SquaredDistances:
    """Gives the squared distance from each candidate's each centroid to each point."""

    def __init__(self, points: FloatArray) -> None:
        # Centred coordinates lose far fewer digits in |v|² - 2 v·x + |x|².
        self._origin = np.median(points, axis=0)
        centred = points - self._origin
        terms = [-2 * centred.T, np.ones(len(points)), (centred**2).sum(axis=1)]
        self._terms = np.vstack(terms).astype(np.float32, order="C")

    def __call__(self, candidates: FloatArray) -> Any:
        """Return an array of shape (candidates, clusters, points); rounding may dip below zero."""
        centroids = candidates.reshape(-1, len(self._origin))
        products = _centroid_terms(centroids, self._origin) @ self._terms
        return products.reshape(*candidates.shape[:2], -1)


class ClusteringObjective:
    """F-CBCT's fitness: ``(1 - w) * MSE - w * silhouette``, plus a penalty per empty cluster.

    Parameters
    ----------
    points : ndarray of shape (rows, coordinates)
        The rows to cluster. The silhouette keeps all their pairwise distances.
    n_clusters : int
        The number of centroids in a candidate.
    silhouette_weight : float
        ``w``: 0 for the MSE alone, 1 for the silhouette alone.
    shape : str, optional
        With a shape, the MSE weighs each squared distance by `FuzzyClusters.weights`. Without
        one, it counts only the nearest centroid.
    fuzzifier : float, default=2.0
        The ``m`` of those weights.
    """

    def __init__(
        self,
        points: FloatArray,
        n_clusters: int,
        silhouette_weight: float,
        shape: str | None = None,
        fuzzifier: float = 2.0,
    ) -> None:
        self._squared_distances = SquaredDistances(points)
        self._weight = silhouette_weight
        self._silhouettes = Silhouettes(points, n_clusters) if silhouette_weight > 0 else None
        self._table = _weight_table(shape, fuzzifier) if shape and silhouette_weight < 1 else None
        # More than any gain in MSE or silhouette that dropping a cluster could bring.
        self._penalty = 2 + float((np.ptp(points, axis=0) ** 2).sum())

    def __call__(self, candidates: FloatArray) -> FloatArray:
        """Return each candidate's fitness; lower is better."""
        squares = self._squared_distances(candidates)
        labels, nearest, sizes, totals = _assign(squares)
        if self._table is None:
            errors = totals.sum(axis=1) / squares.shape[2]
        else:
            errors = _fuzzy_errors(squares, nearest, sizes, totals, self._table)
        values = (1 - self._weight) * errors + self._penalty * (sizes == 0).sum(axis=1)
        if self._silhouettes is not None:
            values -= self._weight * self._silhouettes(labels)
        return values


def silhouette_weight_of(fitness: str, weight_in_both: float = 0.5) -> float:
    """Return the silhouette's weight in a named fitness."""
    return {"mse": 0.0, "silhouette": 1.0, "both": weight_in_both}[fitness]


class FuzzyCMeansObjective:
    """Bezdek's objective per point for m = 2, with the memberships that minimise it."""

    def __init__(self, points: FloatArray) -> None:
        self._squared_distances = SquaredDistances(points)

    def __call__(self, candidates: FloatArray) -> FloatArray:
        """Return each candidate's value; lower is better."""
        closeness = 1 / np.maximum(self._squared_distances(candidates), 1e-20)
        return (1 / closeness.sum(axis=1)).mean(axis=1, dtype=np.float64)


@lru_cache(maxsize=16)
def _weight_table(shape: str, fuzzifier: float) -> Any:
    """Tabulate the weights over d / (d + width), which maps every distance into [0, 1]."""
    positions = (np.arange(_TABLE_STEPS) + 0.5) / _TABLE_STEPS
    weights = membership(shape, positions / (1 - positions)) ** (1 / (fuzzifier - 1))
    # Subnormal numbers are slow to multiply.
    return np.append(np.where(weights < 1e-20, 0, weights), 0).astype(np.float32)


@compiled(fastmath=True)
def _centroid_terms(centroids: FloatArray, origin: FloatArray) -> Any:
    terms = np.ones((len(centroids), len(origin) + 2), dtype=np.float32)
    for row in range(len(centroids)):
        norm = 0.0
        for column in range(len(origin)):
            centred = centroids[row, column] - origin[column]
            terms[row, column] = centred
            norm += centred * centred
        terms[row, len(origin)] = norm
    return terms


@compiled(fastmath=True)
def _assign(squares: Any) -> tuple[Any, Any, FloatArray, FloatArray]:
    """Return each point's cluster and squared distance, and each cluster's size and their sum."""
    n_candidates, n_clusters, n_points = squares.shape
    labels = np.zeros((n_candidates, n_points), dtype=np.int32)
    nearest = np.full((n_candidates, n_points), 1e30, dtype=np.float32)
    sizes, totals = np.empty((2, n_candidates, n_clusters))
    zero = np.float32(0)
    for candidate in range(n_candidates):
        label, least = labels[candidate], nearest[candidate]
        for cluster in range(n_clusters):
            row = squares[candidate, cluster]
            for point in range(n_points):
                square, so_far, owner = max(row[point], zero), least[point], label[point]
                label[point] = np.int32(cluster) if square < so_far else owner
                least[point] = min(square, so_far)
        for cluster in range(n_clusters):
            size = total = zero
            for point in range(n_points):
                inside = np.float32(label[point] == np.int32(cluster))
                size += inside
                total += inside * least[point]
            sizes[candidate, cluster], totals[candidate, cluster] = size, total
    return labels, nearest, sizes, totals


@compiled(fastmath=True, error_model="numpy")
def _fuzzy_errors(
    squares: Any, nearest: Any, sizes: FloatArray, totals: FloatArray, table: Any
) -> FloatArray:
    """Return the mean of the squared distances under `FuzzyClusters.weights`."""
    n_candidates, n_clusters, n_points = squares.shape
    errors = np.empty(n_candidates)
    steps = np.empty(n_points, dtype=np.uint32)
    weights = np.empty(n_points, dtype=np.float32)
    weighted = np.empty(n_points, dtype=np.float32)
    weight_sums = np.empty(n_points, dtype=np.float32)
    zero, tiny, n_steps = np.float32(0), np.float32(NEAREST_WEIGHT), np.float32(len(table) - 1)
    for candidate in range(n_candidates):
        pooled = np.sqrt(totals[candidate].sum() / n_points)
        least = max(LEAST_RELATIVE_SPREAD * pooled, LEAST_SPREAD)
        for point in range(n_points):
            weighted[point], weight_sums[point] = tiny * nearest[candidate, point], tiny
        for cluster in range(n_clusters):
            spread = np.sqrt(totals[candidate, cluster] / max(sizes[candidate, cluster], 1))
            width = np.float32(SPREADS_PER_WIDTH * max(spread, least))
            row = squares[candidate, cluster]
            # Three loops, so that the look-up does not keep the other two from being vectorised.
            for point in range(n_points):
                distance = np.sqrt(max(row[point], zero))
                steps[point] = np.int32(min(n_steps * distance / (distance + width), n_steps))
            for point in range(n_points):
                weights[point] = table[steps[point]]
            for point in range(n_points):
                weighted[point] += weights[point] * row[point]
                weight_sums[point] += weights[point]
        error = zero
        for point in range(n_points):
            error += weighted[point] / weight_sums[point]
        errors[candidate] = error / n_points
    return errors
