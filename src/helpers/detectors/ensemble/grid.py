"""Place rows in a space where no column's units, tail or rarity can drown out the others."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from helpers.arrays import FloatArray, IntArray

STEPS = 255
"""The training rows span at most this many steps of a coordinate, so a cell fits in a byte."""

Cells = NDArray[np.uint8]

_KNEE = 3  # So many typical deviations from its median, a column turns logarithmic.
_WIDEST = 7  # The most standard deviations that a coordinate's training range counts for.


@dataclass(frozen=True)
class Grid:
    """Squashes the tails of numeric coordinates, and scales all coordinates alike.

    A coordinate is measured in standard deviations, unless its range would then exceed seven.
    A column that is nearly always 0 would otherwise put its few other rows beyond everything.

    Attributes
    ----------
    squashed : array of int
        The coordinates that pass through ``arcsinh((x - median) / knee)``.
    low, step : array
        Where each coordinate's training rows begin, and the length of one step.
    """

    squashed: IntArray
    median: FloatArray
    knee: FloatArray
    low: FloatArray
    step: FloatArray

    @classmethod
    def fit(cls, points: FloatArray, squashed: IntArray) -> Self:
        """Learn from finite points, of which the coordinates `squashed` may have long tails."""
        columns = np.asfortranarray(points[:, squashed])
        median = np.median(columns, axis=0)
        knee = _KNEE * np.array(list(map(_typical_deviation, columns.T, median)))
        zeros = np.zeros(points.shape[1])
        unscaled = cls(squashed, median, knee, zeros, zeros + 1).transform(points)
        span = np.ptp(unscaled, axis=0)
        span[span == 0] = 1
        deviations = span / np.maximum(unscaled.std(axis=0), span / _WIDEST)
        # A whole number of steps puts both values of an indicator exactly on the grid.
        step = span / np.rint(STEPS * deviations / _WIDEST)
        return cls(squashed, median, knee, unscaled.min(axis=0), step)

    def transform(self, points: FloatArray) -> FloatArray:
        """Return the points in steps."""
        squashed = np.arcsinh((points[:, self.squashed] - self.median) / self.knee)
        steps = points - self.low
        steps[:, self.squashed] = squashed - self.low[self.squashed]
        steps /= self.step
        return steps


def cells_of(points: FloatArray) -> Cells:
    """Round training points, which are in steps, to the grid."""
    return np.rint(points).astype(np.uint8)


def _typical_deviation(column: FloatArray, median: float) -> float:
    """Return the median distance from the median, among the rows that differ from it."""
    deviations = np.abs(column - median)
    deviations = deviations[deviations > 1e-9 * abs(median) + 1e-100]
    return float(np.median(deviations)) if len(deviations) else abs(median) + 1
