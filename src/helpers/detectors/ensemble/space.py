"""Place rows in a space where no column's units, tail or rarity can drown out the others."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from helpers.arrays import FloatArray, IntArray

_KNEE = 3  # So many typical deviations from its median, a column turns logarithmic.
_WIDEST = 7  # The most standard deviations that a coordinate's training range counts for.

DEVIATION = 9_362
"""The steps in a standard deviation."""

STEPS = _WIDEST * DEVIATION
"""The training rows span at most this many steps of a coordinate, so a cell fits in two bytes."""

Cells = NDArray[np.uint16]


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
        unscaled = points.copy()
        unscaled[:, squashed] = np.arcsinh((columns - median) / knee)
        span = np.ptp(unscaled, axis=0)
        span[span == 0] = 1
        step = np.maximum(unscaled.std(axis=0), span / _WIDEST) / DEVIATION
        return cls(squashed, median, knee, unscaled.min(axis=0), step)

    def transform(self, points: FloatArray) -> FloatArray:
        """Return the points in whole steps."""
        squashed = np.arcsinh((points[:, self.squashed] - self.median) / self.knee)
        steps = points - self.low
        steps[:, self.squashed] = squashed - self.low[self.squashed]
        steps /= self.step
        return np.rint(steps, out=steps)


def evenly(rows: Any, count: int) -> Any:
    """Return at most `count` rows, evenly spaced."""
    count = min(count, len(rows))
    return rows[(2 * np.arange(count) + 1) * len(rows) // (2 * count)]


def _typical_deviation(column: FloatArray, median: float) -> float:
    """Return the median distance from the median, among the rows that differ from it."""
    deviations = np.abs(column - median)
    deviations = deviations[deviations > 1e-9 * abs(median) + 1e-100]
    return float(np.median(deviations)) if len(deviations) else abs(median) + 1
