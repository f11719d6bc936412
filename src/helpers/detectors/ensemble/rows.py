"""Rows in the forms that the ensemble's members read."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.ensemble.space import Points


class Near(NamedTuple):
    """Each row's nearest reference rows, the nearest first.

    Attributes
    ----------
    positions, distances : array of shape (rows, neighbours)
        Which reference rows they are, and their whitened distances.
    apart : array of shape (rows,)
        The mean over the neighbours of the sum of each column's root difference. The roots make
        it count more that a column differs than by how much.
    """

    positions: IntArray
    distances: FloatArray
    apart: FloatArray


@dataclass(frozen=True)
class Rows:
    """Some rows, placed on the grid.

    Attributes
    ----------
    values : array
        The cells as `Schema.values` has them.
    points : Points
        Their coordinates on the grid.
    categories : array
        The codes of the categorical columns, rare values too.
    near : Near or None
        Their neighbours, if a member reads them.
    """

    values: FloatArray
    points: Points
    categories: IntArray
    near: Near | None = None

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, at: IntArray | BoolArray) -> Self:
        return type(self)(self.values[at], self.points[at], self.categories[at])
