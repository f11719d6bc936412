"""Catch the glaring rows that a method may pass, by looking at each column on its own.

A tree cannot see past its training range, and an encoding reads an empty number as the median.
The guard sees both, and lifts such a row's score above those of the training rows.
"""

from dataclasses import dataclass, replace

import numpy as np

from helpers.arrays import BoolArray, FloatArray, IntArray

LIMIT = 1e150
"""Numbers are cut off here, for differences and ratios of larger ones could overflow."""

FILLED, EMPTY, INFINITE = range(3)


def number_states(column: FloatArray) -> IntArray:
    """Return whether each number is `FILLED`, `EMPTY` or `INFINITE`."""
    return EMPTY * np.isnan(column) + INFINITE * np.isinf(column)


@dataclass(frozen=True)
class Fence:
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

    def glare(self, column: FloatArray) -> FloatArray:
        """Return 0 for an ordinary cell, and else 1 plus the logarithm of any excess."""
        glare = np.zeros(len(column))
        inside = (column >= self.centre - self.reach) & (column <= self.centre + self.reach)
        odd = np.flatnonzero(~inside | self.glaring[FILLED])
        states = number_states(column[odd])
        excess = np.abs(column[odd].clip(-LIMIT, LIMIT) - self.centre) - self.reach
        grades = np.log(np.fmax(excess, 0) + self.scale) - np.log(self.scale)
        glare[odd] = (1 + grades) * (self.glaring[states] | (states == FILLED) & (excess > 0))
        return glare


@dataclass(frozen=True)
class Roster:
    """Whether each category is glaring, and last whether a new one is."""

    glaring: BoolArray

    def glare(self, column: FloatArray) -> FloatArray:
        """Return 1 for a glaring cell, and 0 for any other."""
        return self.glaring[column.astype(np.int64)].astype(np.float64)


@dataclass(frozen=True)
class Guard:
    """What is glaring in each column, and how far a glaring row's score is lifted.

    Attributes
    ----------
    floor, span : float
        The ordinary rows' scores lie within `span` above `floor`.
    """

    columns: tuple[Fence | Roster, ...]
    floor: float = 0.0
    span: float = 1.0

    def glare(self, values: FloatArray) -> FloatArray:
        """Return the sum over each row's cells: 0 for an ordinary row, and else at least 1."""
        total = np.zeros(len(values))
        for check, column in zip(self.columns, values.T, strict=True):
            total += check.glare(column)
        return total

    def spanning(self, scores: FloatArray) -> "Guard":
        """Return a guard for a method that gives its ordinary rows these scores."""
        span = float(np.ptp(scores))
        return replace(self, floor=float(scores.min()), span=span if span > 1e-6 else 1.0)

    def above(self, score: float) -> "Guard":
        """Return a guard that lifts glaring rows above this score too."""
        return replace(self, span=max(self.span, score - self.floor))

    def lift(self, scores: FloatArray, glare: FloatArray) -> FloatArray:
        """Raise the glaring rows' scores above the ordinary ones, and leave the others."""
        return np.where(glare > 0, scores.clip(self.floor) + self.span * (1 + glare), scores)
