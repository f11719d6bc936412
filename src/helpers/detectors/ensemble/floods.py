"""Find floods of near-copies, in which each row has neighbours all around it."""

import numpy as np

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.base import in_chunks
from helpers.detectors.ensemble.space import evenly

_NEAR_COPY = 0.025  # As a share of the typical distance between two rows.
_HEAVIEST = 0.01  # The share of the rows that one flood may weigh.
_PROBES = 400


def thinned_weights(points: FloatArray) -> FloatArray:
    """Return 1 for each point, or less so that it and its near-copies weigh 1% of the points."""
    probes = evenly(points, _PROBES)
    squared_radius = _NEAR_COPY**2 * 2 * probes.var(axis=0).sum() + 0.5
    factor, lengths = -2 * probes.T, (probes**2).sum(axis=1)

    def copies(chunk: FloatArray) -> IntArray:
        squares = chunk @ factor
        squares += lengths
        limits = squared_radius - (chunk**2).sum(axis=1, keepdims=True)
        return np.count_nonzero(squares <= limits, axis=1)

    # Three rows are no flood, however short the table.
    heaviest = max(_HEAVIEST * len(probes), 3)
    return heaviest / np.maximum(heaviest, in_chunks(copies, points, len(probes)))
