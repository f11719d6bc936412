"""Weigh rows so that a flood of near-copies counts as little more than one kind of row."""

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.base import in_chunks

# Radii are shares of the typical distance between two rows.
_NEAR_COPY = 0.05
_ISLANDS = (0.15, 0.3)
_MOAT, _IN_MOAT = 1.5, 0.2  # Out to 1.5 radii, an island gains under a fifth more rows.
_HEAVIEST = 0.01  # The share of all rows that one clump may weigh.
_PROBES = 1000


def thinned_weights(
    points: FloatArray, counts: IntArray, generator: np.random.RandomState
) -> FloatArray:
    """Return `counts`, scaled down so that no clump weighs more than 1% of the rows.

    A clump is a set of near-copies of any size, or a looser minority with empty space around it.
    """
    total = int(counts.sum())
    shares = counts / total
    centred = points - shares @ points
    typical = np.sqrt(2 * (shares @ centred**2).sum())
    if total <= _PROBES:
        probes = centred.repeat(counts, axis=0)
    else:
        probes = centred[generator.choice(len(points), _PROBES, p=shares)]

    def clump_share(chunk: FloatArray) -> FloatArray:
        squares = euclidean_distances(chunk, probes, squared=True)

        def within(radius: float) -> FloatArray:
            return np.count_nonzero(squares <= (radius * typical) ** 2, axis=1) / len(probes)

        share = within(_NEAR_COPY)
        for radius in _ISLANDS:
            inside = within(radius)
            island = (inside < 0.5) & (within(_MOAT * radius) <= (1 + _IN_MOAT) * inside)
            share = np.where(island, inside, share)
        return share

    # Fewer than three rows are no clump, however small the table.
    heaviest = max(_HEAVIEST, 3 / len(probes))
    return counts / np.maximum(1, in_chunks(clump_share, centred) / heaviest)
