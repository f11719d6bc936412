"""Surprise: how far into the tail of the training rows a value, a category or a score lies."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from helpers.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class NumberTail:
    """Minus the log of the share of training rows at least as extreme, on the value's own side.

    Beyond the training range it goes on growing, with the log of the distance.
    """

    levels: FloatArray
    share_below: FloatArray
    floor: float

    @classmethod
    def fit(cls, column: FloatArray, weights: FloatArray, floor: float) -> Self:
        """Learn from finite values; `floor` is the share that stands for no rows at all."""
        # Steps at evenly spaced ranks, and ever finer ones in the tails, bound the model's size.
        shares = np.r_[np.geomspace(floor, 0.01, 32), np.linspace(0.01, 0.5, 50)].clip(0, 1)
        steps = np.r_[0, shares, 1 - shares, 1]
        levels = np.unique(np.quantile(column, steps, weights=weights, method="inverted_cdf"))
        mass = np.bincount(_slots(levels, column), weights, minlength=2 * len(levels) + 1)
        return cls(levels, np.r_[0, np.cumsum(mass)] / mass.sum(), floor)

    def surprise(self, column: FloatArray) -> FloatArray:
        """Return each value's surprise."""
        tail = np.minimum(self.share_below[1:], 1 - self.share_below[:-1])
        low, high = self.levels[0], self.levels[-1]
        beyond = np.maximum(low - column, column - high).clip(0) / (high - low or self.floor)
        return -np.log(tail + self.floor)[_slots(self.levels, column)] + np.log1p(beyond)


@dataclass(frozen=True)
class CategoryTail:
    """Minus the log of the share of training rows whose category is at least as rare."""

    surprises: FloatArray

    @classmethod
    def fit(cls, indicators: FloatArray, weights: FloatArray, floor: float) -> Self:
        """Learn from one indicator per category, the last of which stands for any other."""
        mass = weights @ indicators / weights.sum()
        # Good and Turing: new categories turn up as often as those seen just once did.
        mass[-1] += mass[:-1][mass[:-1] <= 1.5 * floor].sum()
        as_rare = (mass <= mass[:, None]) @ mass
        # With none of those, the list is closed, and a new category is rarer than any one row.
        return cls(-np.log(np.where(as_rare > 0, as_rare + floor, floor**2)))

    def surprise(self, indicators: FloatArray) -> FloatArray:
        """Return each row's surprise."""
        return indicators @ self.surprises


@dataclass(frozen=True)
class ScoreTail:
    """Minus the log of the share of training rows that score as high: one scale for any score.

    It rises without a step between training scores, and beyond them with the log of the excess.
    """

    levels: FloatArray
    surprises: FloatArray

    @classmethod
    def fit(cls, scores: FloatArray, weights: FloatArray, floor: float) -> Self:
        """Learn from the scores of the training rows."""
        tail = NumberTail.fit(scores, weights, floor)
        # Scores that differ by rounding alone would make a cliff between them.
        kept = np.diff(tail.levels, prepend=-np.inf) > 1e-4 * np.abs(tail.levels)
        return cls(tail.levels[kept], -np.log(1 - tail.share_below[1:-1:2][kept] + floor))

    def surprise(self, scores: FloatArray) -> FloatArray:
        """Return each score's surprise."""
        excess = (scores - self.levels[-1]).clip(0) / (np.ptp(self.levels) or 1.0)
        return np.interp(scores, self.levels, self.surprises) + np.log1p(excess)


def _slots(levels: FloatArray, column: FloatArray) -> IntArray:
    """Number the gaps between levels 0, 2, 4, ... and the levels themselves 1, 3, 5, ..."""
    position = np.searchsorted(levels, column)
    return 2 * position + (levels[np.minimum(position, len(levels) - 1)] == column)
