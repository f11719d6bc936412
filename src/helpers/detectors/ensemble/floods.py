"""Judge rows where floods of near-copies fill the table, and distances therefore mislead.

Each row of a flood has neighbours all around it, be the flood an attack or a backup. What still
tells is how unusual its values are once every flood counts for little.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.base import in_chunks
from helpers.detectors.ensemble.grid import STEPS

_NEAR_COPY = 0.025  # As a share of the typical distance between two rows.
_HEAVIEST = 0.01  # The share of the rows that one flood may weigh.
_SLOTS = STEPS + 3  # A slot for each cell, and one beyond each end.


def thinned_weights(points: FloatArray, probes: FloatArray) -> FloatArray:
    """Return 1 for each point, or less so that it and its near-copies weigh 1% of the points.

    `probes` are a fair sample of the points, among which the copies are counted.
    """
    squared_radius = _NEAR_COPY**2 * 2 * points.var(axis=0).sum() + 1e-6
    factor, lengths = -2 * probes.T, (probes**2).sum(axis=1)

    def copies(chunk: FloatArray) -> IntArray:
        squares = chunk @ factor
        squares += lengths
        limits = squared_radius - (chunk**2).sum(axis=1, keepdims=True)
        return np.count_nonzero(squares <= limits, axis=1)

    # Three rows are no flood, however short the table.
    heaviest = max(_HEAVIEST * len(probes), 3)
    return heaviest / np.maximum(heaviest, in_chunks(copies, points, len(probes)))


@dataclass(frozen=True)
class Tails:
    """For each cell of each coordinate, -log of the share of rows at least as extreme.

    References
    ----------
    Li et al. (2022). ECOD: unsupervised outlier detection using empirical cumulative
    distribution functions.
    """

    surprises: FloatArray

    @classmethod
    def fit(cls, points: FloatArray, weights: FloatArray) -> Self:
        """Learn from weighted points, in steps of the grid."""
        mass = np.array([np.bincount(slots, weights, _SLOTS) for slots in _slots(points).T])
        tail = np.minimum(mass.cumsum(axis=1), mass[:, ::-1].cumsum(axis=1)[:, ::-1])
        # A training row counts itself, so a new one must not count for less than one row.
        return cls(-np.log(np.maximum(tail, 1) / max(weights.sum(), 1)))

    def surprise(self, points: FloatArray) -> FloatArray:
        """Return the sum over each point's coordinates."""
        return self.surprises[np.arange(points.shape[1]), _slots(points)].sum(axis=1)


def _slots(points: FloatArray) -> IntArray:
    return (points + 1.5).clip(0, _SLOTS - 1).astype(np.int64)
