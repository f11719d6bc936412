"""The mean silhouette of many labellings of the same points."""

from typing import Any

import numpy as np
from scipy.spatial.distance import pdist, squareform

from helpers.arrays import FloatArray
from helpers.compiled import compiled

_REMEMBERED = 32  # About one round of a search with the default population.
_UNITS = 2e9  # What a point's distances sum to. With their rounding, it fits in an int32.


class Silhouettes:
    """Scores labellings as scikit-learn's `silhouette_score` does, to about 1e-6.

    The silhouette needs each point's summed distance to each cluster. A search proposes
    labellings that differ from recent ones in a few points, so the sums start from those of
    the most similar recent labelling and only the points that moved are accounted for.
    """

    def __init__(self, points: FloatArray, n_clusters: int) -> None:
        # Whole numbers never drift, however long the chain of updates. A point's silhouette is
        # a ratio of its own distances, so each point can have the unit that suits it.
        distances = squareform(pdist(points))
        distances *= _UNITS / distances.sum(axis=0).clip(1e-200)
        self._distances = distances.round(out=distances).astype(np.int32)
        self._labels = np.zeros((_REMEMBERED, len(points)), dtype=np.int16)
        self._sums = np.zeros((_REMEMBERED, n_clusters, len(points)), dtype=np.int32)
        self._sums[:, 0] = self._distances.sum(axis=0)
        self._scored = 0

    def __call__(self, labellings: Any) -> FloatArray:
        """Return one value for each row of `labellings`; zero if it has a single cluster."""
        labellings = np.ascontiguousarray(labellings, dtype=np.int16)
        # The compiled loops check no bounds. Unsigned, a negative label is too large as well.
        _, n_clusters, n_points = self._sums.shape
        if labellings.shape[1] != n_points or labellings.view(np.uint16).max() >= n_clusters:
            raise ValueError("A labelling must put each point in one of the clusters.")
        values = _silhouettes(labellings, self._distances, self._labels, self._sums, self._scored)
        self._scored += len(labellings)
        return values


@compiled
def _silhouettes(
    labellings: Any, distances: Any, known_labels: Any, known_sums: Any, scored: int
) -> FloatArray:
    values = np.empty(len(labellings))
    for position in range(len(labellings)):
        labels = labellings[position]
        source, slot = _most_similar(labels, known_labels), (scored + position) % len(known_labels)
        sums, earlier = known_sums[slot], known_labels[source]
        if source != slot:
            _copy(known_sums[source].ravel(), sums.ravel())
        for point in range(len(labels)):
            if labels[point] != earlier[point]:
                _move(distances[point], sums[earlier[point]], sums[labels[point]])
        _copy(labels, known_labels[slot])
        values[position] = _mean_silhouette(labels, sums)
    return values


@compiled
def _copy(source: Any, target: Any) -> None:
    # Numba's slice assignment is many times slower than this loop.
    for cell in range(len(source)):
        target[cell] = source[cell]


@compiled
def _most_similar(labels: Any, known_labels: Any) -> int:
    best, fewest = 0, len(labels) + 1
    for slot in range(len(known_labels)):
        # A count that wraps round only picks a slower start.
        known, differences = known_labels[slot], np.uint16(0)
        for point in range(len(labels)):
            differences = np.uint16(differences + np.uint16(labels[point] != known[point]))
        if differences < fewest:
            best, fewest = slot, int(differences)
    return best


@compiled
def _move(distances: Any, left: Any, joined: Any) -> None:
    for other in range(len(distances)):
        distance = distances[other]
        left[other] -= distance
        joined[other] += distance


@compiled(fastmath=True, error_model="numpy")
def _mean_silhouette(labels: Any, sums: Any) -> float:
    n_clusters, n_points = sums.shape
    far, tiny = np.float32(1e30), np.float32(1e-30)
    within, between = np.full(n_points, far), np.full(n_points, far)
    for cluster in range(n_clusters):
        label, size = np.int16(cluster), np.int32(0)
        for point in range(n_points):
            size = np.int32(size + np.int32(labels[point] == label))
        if size == n_points:
            return 0.0
        if size > 0:
            row, share = sums[cluster], np.float32(1 / size)
            own_share = np.float32(1 / max(int(size) - 1, 1))
            for point in range(n_points):
                total, inside = np.float32(row[point]), labels[point] == label
                own = total * own_share if inside & (size > 1) else far
                within[point] = min(within[point], own)
                between[point] = min(between[point], far if inside else total * share)
    result = 0.0
    for point in range(n_points):
        a, b = within[point], between[point]
        # A point alone in its cluster scores zero.
        result += float((b - a) / max(a, b, tiny) if a < far else np.float32(0))
    return result / n_points
