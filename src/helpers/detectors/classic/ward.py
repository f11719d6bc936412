"""Score a row by its distance to the nearest centroid of Ward's hierarchical clustering."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from helpers.arrays import FloatArray, IntArray
from helpers.compiled import compiled
from helpers.detectors.classic.centres import CentreDetector
from helpers.detectors.core.parameters import estimator
from helpers.detectors.core.sampling import QuadraticDetector

_BLOCK = 512  # So many costs stay in the processor's nearest cache.


@estimator
class WardDetector(CentreDetector, QuadraticDetector):
    """Distance to the nearest centroid of Ward's clusters, in standardised coordinates.

    Equal rows merge first and at no cost, so starting from distinct rows with their counts
    builds the same tree. ``max_samples=30_000, guard=False`` gives the BETH study's model.

    Parameters
    ----------
    n_clusters : int, default=2
        Where to cut the tree.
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
    centres_ : ndarray of shape (n_clusters, n_coordinates)
        The centroids, in standardised coordinates. A guard drops any that only a few rows have.
    n_rows_fitted_ : int
        How many training rows were clustered.

    References
    ----------
    Murtagh and Contreras (2012). Algorithms for hierarchical clustering: an overview.

    Examples
    --------
    >>> model = WardDetector().fit([[0.0], [0.1], [0.3], [5.0], [5.1], [5.2]])
    >>> model.is_anomaly([[0.1], [2.5]]).tolist()
    [False, True]
    """

    def _fit_points(self, points: FloatArray, counts: IntArray) -> None:
        self._keep_centroids(ward_labels(points, counts, self.n_clusters), points, counts)


def ward_labels(points: FloatArray, counts: IntArray, n_clusters: int) -> IntArray:
    """Return each point's cluster once all but the costliest `n_clusters - 1` merges are made."""
    pairs, costs = _merges(points.T.copy(), counts.astype(np.float64))
    made = pairs[np.argsort(costs, kind="stable")[: max(len(points) - n_clusters, 0)]]
    links = coo_array((np.ones(len(made)), tuple(made.T)), shape=(len(points), len(points)))
    return connected_components(links, directed=False)[1]


@compiled(error_model="numpy")
def _merges(centres: FloatArray, sizes: FloatArray) -> tuple[IntArray, FloatArray]:
    """Return a member of each side of every merge, and its cost, by the nearest-neighbour chain.

    Only centroids are kept, so memory is linear. The live clusters are the leading columns of
    `centres`, which lets the search for a neighbour run as vector arithmetic.
    """
    total = len(sizes)
    members = np.arange(total)
    pairs, costs = np.empty((total - 1, 2), dtype=np.int64), np.empty(total - 1)
    chain, length = np.zeros(total + 1, dtype=np.int64), 0
    scratch = np.empty(_BLOCK)
    for live in range(total, 1, -1):
        if length == 0:
            chain[0], length = 0, 1
        while True:
            tip = chain[length - 1]
            # On a tie, turn back: otherwise the chain could go round for ever.
            back = chain[length - 2] if length > 1 else tip
            nearest, least = back, _merge_costs(centres, sizes, tip, back, scratch[:1])[0]
            for start in range(0, live, _BLOCK):
                cost = _merge_costs(centres, sizes, tip, start, scratch[: live - start])
                if _any_below(cost, least):
                    nearest, least = start + cost.argmin(), cost.min()
            if nearest == back:
                break
            chain[length] = nearest
            length += 1
        length -= 2
        kept, gone, last = min(tip, back), max(tip, back), live - 1
        merge = total - live
        pairs[merge, 0], pairs[merge, 1], costs[merge] = members[kept], members[gone], least
        sizes[kept] += sizes[gone]
        for axis in range(len(centres)):
            step = centres[axis, gone] - centres[axis, kept]
            centres[axis, kept] += step * sizes[gone] / sizes[kept]
            centres[axis, gone] = centres[axis, last]
        sizes[gone], members[gone] = sizes[last], members[last]
        for link in range(length):
            # Rounding can bring a cluster into the chain twice; its links end with the merge.
            if chain[link] == kept or chain[link] == gone:
                length = link
                break
            if chain[link] == last:
                chain[link] = gone
    return pairs, costs


@compiled(error_model="numpy")
def _merge_costs(
    centres: FloatArray, sizes: FloatArray, tip: int, start: int, cost: FloatArray
) -> FloatArray:
    """Fill `cost` with the rise in the sum of squares if `tip` joined each cluster from `start`."""
    cost[:] = 0.0
    for axis in range(len(centres)):
        coordinates, own = centres[axis, start:], centres[axis, tip]
        for other in range(len(cost)):
            cost[other] += (coordinates[other] - own) ** 2
    size, others = sizes[tip], sizes[start:]
    for other in range(len(cost)):
        cost[other] *= size * others[other] / (size + others[other])
    if start <= tip < start + len(cost):
        cost[tip - start] = np.inf
    return cost


@compiled
def _any_below(values: FloatArray, limit: float) -> bool:
    below = 0
    for position in range(len(values)):  # With no early exit, this runs as vector arithmetic.
        below += values[position] < limit
    return below > 0
