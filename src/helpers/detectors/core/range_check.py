"""Catch the glaring rows that a method may pass, by looking at each column on its own.

A tree cannot see past its training range, and an encoding reads an empty number as the median.
The range check sees both, and lifts such a row's score above those of the training rows.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from helpers.arrays import BoolArray, FloatArray, IntArray

LIMIT = 1e150
"""Numbers are cut off here, for differences and ratios of larger ones could overflow."""

FILLED, EMPTY, INFINITE = range(3)


def number_states(column: FloatArray) -> IntArray:
    """Return whether each number is `FILLED`, `EMPTY` or `INFINITE`."""
    return EMPTY * np.isnan(column) + INFINITE * np.isinf(column)


def log_excess(numbers: FloatArray, low: float, high: float, unit: float) -> FloatArray:
    """Return 0 for a number that is empty or within the limits, else a logarithm of its excess.

    >>> log_excess(np.array([5.0, np.nan, 20.0, -30.0]), 0, 10, 10).round(2).tolist()
    [0.0, 0.0, 0.69, 1.39]
    """
    return np.log(np.fmax(np.maximum(low - numbers, numbers - high), 0) + unit) - np.log(unit)


def excess_in_spans(column: FloatArray, low: float, high: float, largest: float) -> FloatArray:
    """Return `log_excess` in units of the range itself, for numbers cut off at `largest`."""
    return log_excess(column.clip(-largest, largest), low, high, span_of(low, high))


def span_of(low: float, high: float) -> float:
    """Return a range's width or, if it is a single value, that value's size."""
    return high - low if high > np.nextafter(low, np.inf) else max(abs(low), 1.0)


@dataclass(frozen=True)
class NumberRange:
    """A number is glaring if it lies beyond `reach` from `centre`, or if its state is glaring.

    Attributes
    ----------
    scale : float
        The unit in which the excess is graded.
    glaring : array of bool
        Whether it is glaring for a cell to be filled, to be empty, and to be infinite.
    """

    centre: float
    reach: float
    scale: float
    glaring: BoolArray

    def excess(self, column: FloatArray) -> FloatArray:
        """Return 0 for an ordinary cell, and else 1 plus the logarithm of how far out it is."""
        excess = np.zeros(len(column))
        low, high = self.centre - self.reach, self.centre + self.reach
        suspect = (column < low) | (column > high)
        if self.glaring[FILLED] or self.glaring[EMPTY]:
            suspect |= np.where(np.isnan(column), self.glaring[EMPTY], self.glaring[FILLED])
        if not len(odd := np.flatnonzero(suspect)):
            return excess
        states, numbers = number_states(column[odd]), column[odd].clip(-LIMIT, LIMIT)
        outside = (states == FILLED) & (np.abs(numbers - self.centre) > self.reach)
        grades = 1 + log_excess(numbers, low, high, self.scale)
        excess[odd] = grades * (self.glaring[states] | outside)
        return excess


@dataclass(frozen=True)
class KnownCategories:
    """Whether each category is glaring, and last whether a new one is."""

    glaring: BoolArray

    def excess(self, column: FloatArray) -> FloatArray:
        """Return 1 for a glaring cell, and 0 for any other."""
        return self.glaring[column.astype(np.int64)].astype(np.float64)


@dataclass(frozen=True)
class RangeCheck:
    """What is glaring in each column, and how far a glaring row's score is lifted.

    Attributes
    ----------
    floor, span : float
        The ordinary rows' scores lie within `span` above `floor`.
    """

    columns: tuple[NumberRange | KnownCategories, ...]
    floor: float = 0.0
    span: float = 1.0

    def excess(self, values: FloatArray) -> FloatArray:
        """Return the sum over each row's cells: 0 for an ordinary row, and else at least 1."""
        total = np.zeros(len(values))
        for check, column in zip(self.columns, values.T, strict=True):
            total += check.excess(column)
        return total

    def spanning(self, scores: FloatArray) -> Self:
        """Return the check for a method that gives its ordinary rows these scores."""
        span = float(np.ptp(scores))
        return replace(self, floor=float(scores.min()), span=span if span > 1e-6 else 1.0)

    def above(self, score: float) -> Self:
        """Return a check that lifts glaring rows above this score too."""
        return replace(self, span=max(self.span, float(score) - self.floor))

    def lift(self, scores: FloatArray, excess: FloatArray) -> FloatArray:
        """Raise the glaring rows' scores above the ordinary ones, and leave the others."""
        return np.where(excess > 0, scores.clip(self.floor) + self.span * (1 + excess), scores)
