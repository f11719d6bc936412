"""Place rows in a space where no column's units, tail or rarity can drown out the others."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from helpers.arrays import BoolArray, FloatArray, IntArray

_KNEE = 3  # So many typical deviations from its median, a column turns logarithmic.
_WIDEST = 7  # The most standard deviations that a coordinate's training range counts for.

DEVIATION = 9_362
"""The steps in a standard deviation."""

STEPS = _WIDEST * DEVIATION
"""The training rows span at most this many steps of a coordinate, so a cell fits in two bytes."""

Cells = NDArray[np.uint16]


@dataclass(frozen=True)
class Points:
    """Some rows' coordinates: the `numbers`, and then the categories' `indicators`, mostly 0."""

    numbers: FloatArray
    indicators: csr_array

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, at: IntArray | BoolArray) -> Self:
        return type(self)(self.numbers[at], self.indicators[at])

    def with_indicators(self, positions: IntArray) -> Self:
        """Return the points without their other indicators."""
        return type(self)(self.numbers, self.indicators[:, positions])

    def toarray(self) -> FloatArray:
        """Return all the coordinates side by side."""
        return np.hstack([self.numbers, self.indicators.toarray()])


@dataclass(frozen=True)
class Grid:
    """Squashes the tails of numeric coordinates, and scales all coordinates alike.

    A coordinate is measured in standard deviations, unless its range would then exceed seven.
    A column that is nearly always 0 would otherwise put its few other rows beyond everything.

    Attributes
    ----------
    median, knee : array
        The first so many numbers pass through ``arcsinh((x - median) / knee)``.
    low, step : array
        Where each number's training rows begin, and the length of one step.
    heights : array
        The steps from 0 to 1 of each indicator.
    """

    median: FloatArray
    knee: FloatArray
    low: FloatArray
    step: FloatArray
    heights: FloatArray

    @classmethod
    def fit(cls, points: Points, squashed: int) -> Self:
        """Learn from finite points, of which the first `squashed` numbers may have long tails."""
        columns = points.numbers[:, :squashed]
        median = np.median(columns, axis=0)
        knee = _KNEE * np.array(list(map(_typical_deviation, columns.T, median)))
        unscaled = _squashed(points.numbers, median, knee)
        span = np.ptp(unscaled, axis=0)
        span[span == 0] = 1
        step = np.maximum(unscaled.std(axis=0), span / _WIDEST) / DEVIATION
        shares = points.indicators.sum(axis=0) / len(points)
        heights = np.rint(DEVIATION / np.sqrt(shares * (1 - shares)).clip(1 / _WIDEST))
        return cls(median, knee, unscaled.min(axis=0), step, heights)

    def transform(self, points: Points) -> Points:
        """Return the points in whole steps."""
        steps, ones = _squashed(points.numbers, self.median, self.knee), points.indicators
        steps -= self.low
        steps /= self.step
        raised = csr_array((self.heights[ones.indices], ones.indices, ones.indptr), ones.shape)
        return Points(np.rint(steps, out=steps), raised)


def _squashed(numbers: FloatArray, median: FloatArray, knee: FloatArray) -> FloatArray:
    result = numbers.copy(order="F")
    first = result[:, : len(median)]
    first -= median
    first /= knee
    np.arcsinh(first, out=first)
    return result


def evenly(rows: Any, count: int) -> Any:
    """Return at most `count` rows, evenly spaced."""
    count = min(count, len(rows))
    return rows[(2 * np.arange(count) + 1) * len(rows) // (2 * count)]


def _typical_deviation(column: FloatArray, median: float) -> float:
    """Return the median distance from the median, among the rows that differ from it."""
    deviations = np.abs(column - median)
    deviations = deviations[deviations > 1e-9 * abs(median) + 1e-100]
    return float(np.median(deviations)) if len(deviations) else abs(median) + 1
